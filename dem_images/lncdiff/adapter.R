# The zero-inflated exponential test of lncDIFF 1.0.0 on TMM-normalised CPM, in closed form.
#
# Both groups share one rate of zeros, so only the positive values are compared: a feature that is absent
# from a whole group gets p = 1.

suppressPackageStartupMessages(library(edgeR))

# The package searches this range for the mean under the null hypothesis.
null_mean_range <- c(1e-5, 1e5)

run_method <- function(counts, samples, parameters, weights) {
  if (any(colSums(counts) == 0)) stop("lncDIFF cannot normalise a sample that has no reads.")
  if (any(rowSums(counts) == 0)) stop("lncDIFF cannot fit a feature that is zero in every sample.")
  values <- cpm(calcNormFactors(DGEList(counts)))
  membership <- outer(samples$condition, c("A", "B"), "==")
  totals <- values %*% membership
  positives <- (values > 0) %*% membership
  positive_share <- rowSums(positives) / ncol(counts)

  quasi_likelihood <- function(means) {
    -rowSums(ifelse(positives > 0, positive_share * totals / means + positives * log(means), 0))
  }
  null_mean <- pmin(pmax(rowMeans(values), null_mean_range[1]), null_mean_range[2])
  statistic <- 2 * (quasi_likelihood(positive_share * totals / positives) - quasi_likelihood(null_mean))

  group_means <- sweep(totals, 2, colSums(membership), "/")
  result_table(
    rownames(counts), stats::pchisq(statistic, 1, lower.tail = FALSE),
    log2fc = log2(group_means[, 2] / group_means[, 1])
  )
}
