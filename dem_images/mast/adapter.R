# The hurdle test of MAST 1.20.0 for two groups: a logistic part for whether a value is above zero, and
# a normal part for the values that are.

suppressPackageStartupMessages(library(edgeR))

# MAST's prior on the logistic coefficients is nominally Cauchy, but acts as a normal one of these scales.
intercept_scale <- 10
effect_scale <- 2.5

log_expression <- function(counts, transform) {
  normalised <- calcNormFactors(DGEList(counts))
  switch(transform,
    prior_count = cpm(normalised, log = TRUE, prior.count = 1),
    plus_one = log2(cpm(normalised) + 1),
    stop("Unknown transform: ", transform)
  )
}

# Number, mean and sum of squares of each feature's `included` values.
moments <- function(values, included) {
  number <- rowSums(included)
  average <- rowSums(values * included) / pmax(number, 1)
  list(number = number, mean = average, squares = rowSums(included * (values - average)^2))
}

# The rate of the inverse gamma prior on the variances. On low counts its likelihood is a flat ridge and
# the answer is wherever the search stops, so the optimiser, its start and its scale are the package's.
variance_prior_rate <- function(values) {
  spread <- moments(values, values != 0)
  informative <- spread$number > 1 & spread$squares > 0
  if (!any(informative)) stop("MAST found no feature with varying values to estimate its variance prior.")
  df <- spread$number[informative] - 1
  squares <- spread$squares[informative]

  log_likelihood <- function(prior) {
    shape <- prior[1]
    rate <- prior[2]
    sum(-lbeta(df / 2, shape) - df / 2 * log(rate) - (df / 2 + shape) * log(1 + squares / (2 * rate)))
  }
  gradient <- function(prior) {
    shape <- prior[1]
    rate <- prior[2]
    c(
      sum(digamma(df / 2 + shape) - digamma(shape) - log(1 + squares / (2 * rate))),
      sum((shape * squares - df * rate) / (squares * rate + 2 * rate^2))
    )
  }
  search <- stats::optim(
    c(1, 1), log_likelihood, gradient,
    method = "L-BFGS-B", lower = 0.001, control = list(fnscale = -1)
  )
  if (search$convergence != 0) stop("MAST's search for its variance prior did not converge: ", search$message)
  search$par[2]
}

# Penalised logistic regression of `detected` (features by groups) out of `sizes`, by Newton's method.
# `coding` is the groups' value of the covariate; zeros give the null model.
fit_detection <- function(detected, sizes, coding) {
  trials <- matrix(sizes, nrow(detected), 2, byrow = TRUE)
  intercept <- effect <- numeric(nrow(detected))
  for (iteration in 1:25) {
    logit <- intercept + outer(effect, coding)
    share <- stats::plogis(logit)
    residual <- detected - trials * share
    variance <- trials * share * (1 - share)
    intercept_score <- rowSums(residual) - intercept / intercept_scale^2
    effect_score <- drop(residual %*% coding) - effect / effect_scale^2
    if (max(abs(intercept_score), abs(effect_score)) < 1e-11) break
    intercept_information <- rowSums(variance) + 1 / intercept_scale^2
    effect_information <- drop(variance %*% coding^2) + 1 / effect_scale^2
    mixed <- drop(variance %*% coding)
    determinant <- intercept_information * effect_information - mixed^2
    intercept <- intercept + (effect_information * intercept_score - mixed * effect_score) / determinant
    effect <- effect + (intercept_information * effect_score - mixed * intercept_score) / determinant
  }
  list(share = share, log_likelihood = rowSums(detected * logit + trials * log1p(-share)))
}

run_method <- function(counts, samples, parameters, weights) {
  if (any(colSums(counts) == 0)) stop("MAST cannot normalise a sample that has no reads.")
  values <- log_expression(counts, parameters$transform)
  in_b <- samples$condition == "B"
  moments_of <- function(group) moments(values[, group, drop = FALSE], values[, group, drop = FALSE] > 0)
  a <- moments_of(!in_b)
  b <- moments_of(in_b)
  pooled <- moments_of(TRUE)
  in_both <- a$number > 0 & b$number > 0

  # A feature without reads varies only by rounding, which must not reach the prior.
  prior_squares <- 2 * variance_prior_rate(values[rowSums(counts) > 0, , drop = FALSE])
  has_continuous <- in_both & pooled$number >= 4
  within_squares <- a$squares + b$squares
  continuous <- pooled$number * log((pooled$squares + prior_squares) / (within_squares + prior_squares))

  detected <- cbind(a$number, b$number)
  sizes <- c(sum(!in_b), sum(in_b))
  full <- fit_detection(detected, sizes, coding = 0:1 - mean(in_b))
  null <- fit_detection(detected, sizes, coding = c(0, 0))
  discrete <- 2 * (full$log_likelihood - null$log_likelihood)

  pvalue <- stats::pchisq(discrete + has_continuous * continuous, 1 + has_continuous, lower.tail = FALSE)
  change <- full$share[, 2] * b$mean - full$share[, 1] * a$mean
  result_table(
    rownames(counts), replace(pvalue, pooled$number == 0, 1),
    log2fc = replace(change, !in_both | pooled$number < 3, NA)
  )
}
