# circMeta's z-tests of two Poisson means, on counts scaled down to the smallest library.

run_method <- function(counts, samples, parameters, weights) {
  in_b <- samples$condition == "B"
  n_a <- sum(!in_b)
  n_b <- sum(in_b)
  if (min(n_a, n_b) < 2) stop("circMeta needs at least 2 samples in each group.")
  depth <- colSums(counts)
  if (any(depth == 0)) stop("circMeta cannot scale to a sample that has no reads.")

  scaled <- sweep(counts, 2, depth / min(depth), "/")
  mean_a <- rowMeans(scaled[, !in_b, drop = FALSE])
  mean_b <- rowMeans(scaled[, in_b, drop = FALSE])
  z <- if (parameters$square_root) {
    2 * (sqrt(mean_b) - sqrt(mean_a)) / sqrt(1 / n_a + 1 / n_b)
  } else {
    (mean_b - mean_a) / sqrt(mean_a / n_a + mean_b / n_b)
  }
  result_table(rownames(counts), 2 * stats::pnorm(-abs(z)), log2fc = log2((mean_b + 1) / (mean_a + 1)))
}
