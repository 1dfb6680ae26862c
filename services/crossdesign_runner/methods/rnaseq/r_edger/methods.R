suppressMessages(library(edgeR))

scaled <- function(counts, groups) calcNormFactors(DGEList(counts, group = groups))

by_model <- function(counts, groups, fit, test, statistic) {
  design <- model.matrix(~groups)
  r <- test(fit(estimateDisp(scaled(counts, groups), design), design), coef = 2:ncol(design))$table
  list(log2_fold_change = r[["logFC"]], statistic = r[[statistic]], p_value = r$PValue)
}

edger_ql <- function(counts, groups) by_model(counts, groups, glmQLFit, glmQLFTest, "F")

edger_lrt <- function(counts, groups) by_model(counts, groups, glmFit, glmLRT, "LR")

edger_exact <- function(counts, groups) exactTest(estimateTagwiseDisp(estimateCommonDisp(scaled(counts, groups))))$table
