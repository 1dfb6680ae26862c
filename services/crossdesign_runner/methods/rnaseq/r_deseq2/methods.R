suppressMessages(library(DESeq2))

deseq2 <- function(counts, groups) {
  two <- nlevels(groups) == 2
  storage.mode(counts) <- "integer"
  data <- DESeqDataSetFromMatrix(counts, data.frame(group = factor(as.integer(groups))), ~group)
  r <- results(if (two) DESeq(data, quiet = TRUE) else DESeq(data, test = "LRT", reduced = ~1, quiet = TRUE))
  list(log2_fold_change = if (two) r$log2FoldChange, statistic = r$stat, p_value = r$pvalue, adjusted_p_value = r$padj)
}
