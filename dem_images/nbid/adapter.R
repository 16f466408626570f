# The likelihood-ratio test of NBID 0.1: a negative binomial with its own rate and dispersion in each group,
# against one common rate with those same dispersions.

invisible(suppressPackageStartupMessages(lapply(c("nloptr", "scuttle"), loadNamespace)))
source("search.R")
source("empty_group.R")

dispersion_range <- c(1e-11, 1e5)

# In the next two functions `dispersion` has a value per feature or per cell.

# The terms of each feature's log-likelihood that involve the means.
mean_terms <- function(counts, mu, dispersion) {
  rowSums(counts * log(mu + (counts == 0)) - (counts + 1 / dispersion) * log1p(dispersion * mu))
}

# Each feature's best rate. The likelihood is concave in the log rate; short steps keep Newton's method safe.
fit_rates <- function(counts, exposure, dispersion) {
  dispersion <- array(dispersion, dim(counts))
  rates <- rowSums(counts) / sum(exposure)
  rows <- seq_along(rates)
  for (iteration in 1:100) {
    y <- counts[rows, , drop = FALSE]
    phi <- dispersion[rows, , drop = FALSE]
    mu <- tcrossprod(rates[rows], exposure)
    overdispersion <- 1 + phi * mu
    step <- rowSums((y - mu) / overdispersion) / rowSums(mu * (1 + phi * y) / overdispersion^2)
    rates[rows] <- rates[rows] * exp(pmin(pmax(step, -1), 1))
    rows <- rows[which(abs(step) > 1e-6)]
    if (length(rows) == 0) break
  }
  rates
}

# Log dispersion and log rate of features that have reads in this group.
fit_group <- function(counts, exposure) {
  profile <- function(log_dispersion) {
    dispersion <- exp(log_dispersion)
    mu <- tcrossprod(fit_rates(counts, exposure, dispersion), exposure)
    rising_terms(counts, 1 / dispersion) + mean_terms(counts, mu, dispersion)
  }
  lowest <- rep(log(dispersion_range[1]), nrow(counts))
  log_dispersion <- maximise_each(profile, lowest, log(dispersion_range[2]))$argument
  cbind(log_dispersion, log(fit_rates(counts, exposure, exp(log_dispersion))))
}

# Dispersions and rates, each with a row per feature and a column per group.
fit_full_model <- function(counts, exposure, group) {
  in_both <- rowSums(counts[, group == 1, drop = FALSE]) > 0 & rowSums(counts[, group == 2, drop = FALSE]) > 0
  logs <- matrix(NA_real_, nrow(counts), 4)
  if (any(in_both)) {
    for (k in 1:2) {
      logs[in_both, c(k, k + 2)] <- fit_group(counts[in_both, group == k, drop = FALSE], exposure[group == k])
    }
  }
  for (row in which(!in_both & rowSums(counts) > 0)) {
    logs[row, ] <- search_jointly(counts[row, ], exposure, group)
  }
  list(dispersions = exp(logs[, 1:2, drop = FALSE]), rates = exp(logs[, 3:4, drop = FALSE]))
}

# The last digits depend on the order of the rows, and the search for an empty group would magnify them.
pooled_size_factors <- function(counts, clusters) {
  signif(scuttle::pooledSizeFactors(counts, clusters = clusters), 10)
}

run_method <- function(counts, samples, parameters, weights) {
  if (any(colSums(counts) == 0)) stop("NBID cannot use a sample that has no reads.")
  exposure <- unname(switch(parameters$exposure,
    library_size = colSums(counts),
    pooled_size_factors = pooled_size_factors(counts, samples$condition),
    stop("Unknown exposure: ", parameters$exposure)
  ))
  group <- as.integer(samples$condition)
  plain <- matrix(as.numeric(counts), nrow(counts))

  full <- fit_full_model(plain, exposure, group)
  dispersion <- full$dispersions[, group, drop = FALSE]
  full_means <- sweep(full$rates[, group, drop = FALSE], 2, exposure, "*")
  null_means <- tcrossprod(fit_rates(plain, exposure, dispersion), exposure)
  statistic <- 2 * (mean_terms(plain, full_means, dispersion) - mean_terms(plain, null_means, dispersion))

  pvalue <- replace(stats::pchisq(statistic, 1, lower.tail = FALSE), rowSums(plain) == 0, 1)
  result_table(rownames(counts), pvalue, log2fc = log2(full$rates[, 2] / full$rates[, 1]))
}
