suppressMessages(library(samr))

sam <- function(expression, groups, permutations, s0 = NULL) {
  data <- list(x = unname(expression), y = as.integer(groups), logged2 = TRUE)
  capture.output(fit <- samr(data, resp.type = "Two class unpaired", nperms = permutations, s0 = s0))
  p_value <- pmin(samr.pvalues.from.perms(fit$tt, fit$ttstar), 1)
  list(log2_fold_change = fit$numer, statistic = fit$tt, p_value = p_value, score = abs(fit$tt))
}
