noiseq <- function(counts, groups, replicates, threshold) {
  input <- NOISeq::readData(counts, factors = data.frame(group = factor(as.integer(groups))))
  if (ncol(counts) == 2) replicates <- "no"
  capture.output(fit <- NOISeq::noiseq(input, k = 0.5, norm = "tmm", factor = "group", replicates = replicates, lc = 0))
  r <- fit@results[[1]]
  data.frame(feature = rownames(r), log2_fold_change = -r$M, score = r$prob, selected = !is.na(r$prob) & r$prob > threshold)
}
