prepared <- function(layer, top, standardize) {
  spread <- apply(layer, 1, sd)
  kept <- head(order(-spread), min(top, sum(spread > 0)))
  layer <- layer[kept, , drop = FALSE] / if (standardize) spread[kept] else 1
  layer - apply(layer, 1, median)
}

consensus <- function(layers, max_clusters, standardize, resamples, share, min_delta, k = NULL, top_features = NULL) {
  joined <- do.call(rbind, lapply(layers, prepared, top_features, standardize))
  most <- if (is.null(k)) min(max_clusters, floor(share * ncol(joined)) - 1) else max(k, 3)
  pdf(NULL)
  on.exit(dev.off())
  fits <- suppressMessages(ConsensusClusterPlus::ConsensusClusterPlus(
    joined, maxK = most, reps = resamples, pItem = share, clusterAlg = "hc", distance = "pearson",
    seed = sample.int(1e9, 1), title = tempdir()
  ))
  # The package leaves k to the reader of its plots.
  if (is.null(k)) {
    area <- sapply(fits[-1], function(fit) mean(ecdf(fit$consensusMatrix[lower.tri(fit$consensusMatrix)])(1:100 / 100)))
    k <- 1 + max(1, which(c(area[1], diff(area) / head(area, -1)) >= min_delta))
  }
  fits[[k]]$consensusClass
}
