"""Methods that select features from several omics layers."""
