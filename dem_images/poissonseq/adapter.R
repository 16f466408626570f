# The score test of PoissonSeq 1.1.2 for two unpaired groups, with its permutation p-values and FDR.

invisible(loadNamespace("splines"))
source("transform.R")

# The package fails on smaller bins, whose middle half holds at most one feature.
smallest_bin <- 4

# A column per permutation of the samples.
permutations <- function(n, number, seed) {
  if (n <= 4) {
    tuples <- t(expand.grid(rep(list(seq_len(n)), n)))
    return(tuples[, apply(tuples, 2, anyDuplicated) == 0])
  }
  set.seed(seed)
  replicate(number, sample.int(n))
}

score_statistics <- function(residuals, expected, in_b) {
  term <- function(group) {
    rowSums(residuals[, group, drop = FALSE])^2 / (rowSums(expected[, group, drop = FALSE]) + epsilon)
  }
  term(!in_b) + term(in_b)
}

count_at_least <- function(values, thresholds) {
  length(values) - findInterval(thresholds - epsilon, sort(values), left.open = TRUE)
}

# `observed` is in decreasing order, and `permuted` has a row for each of its features.
permutation_significance <- function(observed, permuted) {
  features <- length(observed)
  middle <- (features %/% 4 + 1):((3 * features) %/% 4)
  null_share <- min(1, sum(observed <= stats::median(permuted[middle, ])) / (0.5 * features))
  is_null <- seq_len(features) > floor(features * (1 - null_share))
  false_calls <- count_at_least(permuted[is_null, ], observed) / ncol(permuted)
  fdr <- pmin(1, false_calls / (count_at_least(observed, observed) + epsilon))
  list(pvalue = pmin(1, false_calls / (sum(is_null) + epsilon)), fdr = rev(cummin(rev(fdr))))
}

run_method <- function(counts, samples, parameters, weights) {
  if (any(colSums(counts) == 0)) stop("PoissonSeq cannot estimate the depth of a sample that has no reads.")
  kept <- rowSums(counts) > parameters$total_above & rowMeans(counts) > parameters$mean_above
  if (sum(kept) < bins * smallest_bin) {
    stop(sprintf(
      "PoissonSeq needs at least %d features to fit its transformation, but %d passed its filter.",
      bins * smallest_bin, sum(kept)
    ))
  }
  feature_id <- rownames(counts)[kept]
  counts <- unname(counts[kept, ])
  in_b <- samples$condition == "B"

  values <- power_transform(counts)
  if (!all(is.finite(values))) {
    stop("PoissonSeq found no power that makes these counts Poisson: its fitted root falls to zero or below.")
  }
  expected <- outer(rowSums(values), estimate_depth(values)$depth)
  residuals <- values - expected
  observed <- score_statistics(residuals, expected, in_b)
  shuffles <- permutations(ncol(counts), parameters$permutations, parameters$seed)
  permuted <- apply(shuffles, 2, function(shuffle) score_statistics(residuals, expected, in_b[shuffle]))
  ranking <- order(-observed)
  significance <- permutation_significance(observed[ranking], permuted[ranking, ])

  scaled <- sweep(counts, 2, estimate_depth(counts)$depth, "/")
  log2fc <- log2(rowMeans(scaled[, in_b, drop = FALSE]) / rowMeans(scaled[, !in_b, drop = FALSE]))
  result_table(feature_id[ranking], significance$pvalue, significance$fdr, log2fc[ranking])
}
