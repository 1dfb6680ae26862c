voom <- function(counts, groups) {
  design <- model.matrix(~groups)
  weighted <- limma::voom(edgeR::calcNormFactors(edgeR::DGEList(counts)), design)
  fit <- limma::eBayes(limma::lmFit(weighted, design))
  limma::topTable(fit, coef = 2:ncol(design), number = Inf, sort.by = "none")
}
