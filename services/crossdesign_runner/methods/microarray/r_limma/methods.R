fitted <- function(expression, groups) limma::lmFit(expression, model.matrix(~groups))

contrast <- function(fit) list(log2_fold_change = fit$coefficients[, 2], statistic = fit$t[, 2], p_value = fit$p.value[, 2])

ebayes <- function(expression, groups) contrast(limma::eBayes(fitted(expression, groups)))

treat <- function(expression, groups, threshold) contrast(limma::treat(fitted(expression, groups), lfc = threshold))
