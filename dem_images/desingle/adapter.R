# The likelihood-ratio test of DEsingle 1.14.0: a zero-inflated negative binomial for each group against
# one for both, always on 3 degrees of freedom.

source("search.R")

dispersion_range <- c(1e-10, 1e4)
# Where counts without zeros are no more variable than a Poisson, the package's fitter stalls near this size.
stalled_size <- 340

# No guard inside the ceiling: as in the package, a factor a rounding error below 1 raises every count.
normalise <- function(counts) {
  geometric_means <- exp(rowSums(log(pmax(counts, 1))) / rowSums(counts > 0))
  factors <- apply(counts / geometric_means, 2, function(ratios) stats::median(ratios[ratios > 0]))
  ceiling(sweep(counts, 2, factors, "/"))
}

log_zero_probability <- function(mu, size) -size * log1p(mu / size)

# The mean of the negative binomial whose positive values average `positive_mean`. Newton's method descends
# to it without overshooting.
untruncated_mean <- function(positive_mean, size) {
  mu <- positive_mean
  for (iteration in 1:100) {
    log_zero <- log_zero_probability(mu, size)
    step <- (mu + positive_mean * expm1(log_zero)) / (1 - positive_mean * exp(log_zero) / (1 + mu / size))
    mu <- mu - step
    if (all(abs(step) < 1e-9 * mu)) break
  }
  mu
}

# Each row's largest log-likelihood, less the factorials, which cancel in the test. Rows must have reads.
maximise_likelihood <- function(counts) {
  total <- rowSums(counts)
  positives <- rowSums(counts > 0)
  zeros <- ncol(counts) - positives
  zero_share <- zeros / ncol(counts)
  average <- total / ncol(counts)

  profile <- function(log_dispersion) {
    size <- exp(-log_dispersion)
    mu <- average
    log_zero <- log_zero_probability(mu, size)
    zero_terms <- zeros * log_zero
    # With more zeros than the plain model expects, the inflation fits their share exactly.
    excess <- which(log_zero < log(zero_share))
    mu[excess] <- untruncated_mean(total[excess] / positives[excess], size[excess])
    positive_probability <- -expm1(log_zero_probability(mu[excess], size[excess]))
    zero_terms[excess] <- zeros[excess] * log(zero_share[excess]) +
      positives[excess] * log((1 - zero_share[excess]) / positive_probability)
    zero_terms + rising_terms(counts, size) + total * log(mu) - (total + positives * size) * log1p(mu / size)
  }
  stalls <- zeros == 0 & rowMeans((counts - average)^2) <= average
  lowest <- ifelse(stalls, 1 / stalled_size, dispersion_range[1])
  maximise_each(profile, log(lowest), log(dispersion_range[2]))$value
}

# The likelihood ignores the order of a row's counts, and low counts repeat often.
best_log_likelihood <- function(counts) {
  sorted <- matrix(counts[order(row(counts), counts)], nrow(counts), byrow = TRUE)
  pattern <- do.call(paste, as.data.frame(sorted))
  fitted <- !duplicated(pattern) & rowSums(sorted) > 0
  best <- numeric(nrow(counts))
  best[fitted] <- maximise_likelihood(sorted[fitted, , drop = FALSE])
  best[match(pattern, pattern)]
}

run_method <- function(counts, samples, parameters, weights) {
  in_b <- samples$condition == "B"
  if (min(sum(in_b), sum(!in_b)) < 2) stop("DEsingle needs at least 2 samples in each group.")
  if (any(colSums(counts) == 0)) stop("DEsingle cannot normalise a sample that has no reads.")
  pooled <- normalise(counts[rowSums(counts) > 0, , drop = FALSE])
  a <- pooled[, !in_b, drop = FALSE]
  b <- pooled[, in_b, drop = FALSE]
  statistic <- 2 * (best_log_likelihood(a) + best_log_likelihood(b) - best_log_likelihood(pooled))
  # One minus the lower tail, as in the package: p-values below 1e-16 become 0.
  result_table(rownames(pooled), 1 - stats::pchisq(statistic, 3), log2fc = log2(rowMeans(b) / rowMeans(a)))
}
