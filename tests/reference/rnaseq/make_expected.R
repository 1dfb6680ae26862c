# Writes expected/ for the data folders that are named on the command line.
suppressMessages({ library(edgeR); library(DESeq2); library(NOISeq) })

for (folder in commandArgs(TRUE)) {
  x <- as.matrix(read.delim(file.path(folder, "counts.tsv.gz"), row.names = 1))
  group <- factor(read.delim(file.path(folder, "samples.tsv"))$group)
  design <- model.matrix(~group)
  tested <- 2:ncol(design)
  two <- nlevels(group) == 2
  save <- function(method, ...) {
    table <- data.frame(feature = rownames(x), lapply(Filter(Negate(is.null), list(...)), signif, 8))
    file <- gzfile(file.path(folder, "expected", paste0(method, ".tsv.gz")))
    write.table(table, file, sep = "\t", quote = FALSE, row.names = FALSE)
  }

  scaled <- calcNormFactors(DGEList(x, group = group))
  dispersed <- estimateDisp(scaled, design)
  r <- glmQLFTest(glmQLFit(dispersed, design), coef = tested)$table
  save("edger_ql", log2_fold_change = if (two) r$logFC, statistic = r$F, p_value = r$PValue)
  r <- glmLRT(glmFit(dispersed, design), coef = tested)$table
  save("edger_lrt", log2_fold_change = if (two) r$logFC, statistic = r$LR, p_value = r$PValue)
  if (two) {
    r <- exactTest(estimateTagwiseDisp(estimateCommonDisp(scaled)))$table
    save("edger_exact", log2_fold_change = r$logFC, p_value = r$PValue)
  }

  r <- topTable(eBayes(lmFit(voom(scaled, design), design)), coef = tested, n = Inf, sort.by = "none")
  save("voom", log2_fold_change = if (two) r$logFC, statistic = if (two) r$t else r$F, p_value = r$P.Value)

  fit <- DESeqDataSetFromMatrix(x, data.frame(group), ~group)
  fit <- if (two) DESeq(fit, quiet = TRUE) else DESeq(fit, test = "LRT", reduced = ~1, quiet = TRUE)
  r <- results(fit)
  save("deseq2", log2_fold_change = if (two) r$log2FoldChange, statistic = r$stat, p_value = r$pvalue,
       p_adjusted = r$padj, dispersion = dispersions(fit), max_cooks = as.numeric(mcols(fit)$maxCooks))

  if (two && max(table(group)) < 9) {
    input <- readData(x, factors = data.frame(group))
    capture.output(r <- noiseq(input, k = 0.5, norm = "tmm", factor = "group", replicates = "technical", lc = 0))
    save("noiseq", score = r@results[[1]]$prob)
  }
}
