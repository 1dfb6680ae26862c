"""Cross-design validation of omics methods."""
