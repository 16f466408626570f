# Observation weights of ZINB-WaVE without latent factors, as zinbwave 1.16.0 gives them.
#
# The package stops well short of the optimum and the weights depend on where, so the start, the order of
# the updates and the stopping rule are all part of the result.

source("newton.R")
source("likelihood.R")

max_sweeps <- 25
stopping_gain <- 1e-4

# A feature has an intercept and a group effect for the log mean, then the same for the logit.
feature_ridge <- c(0, 1, 0.001, 1)
# A sample has one intercept for each.
sample_ridge <- c(0, 0.001)

repeat_rows <- function(row, times) matrix(row, times, length(row), byrow = TRUE)

feature_coefficients <- function(fit, predictor) fit$features[, 2 * predictor - 1:0, drop = FALSE]

# Ridge regression of the logs of the positive counts.
start_means <- function(counts, in_b) {
  positive <- counts > 0
  logs <- log(pmax(counts, 1))
  seen <- rowSums(positive)
  seen_in_b <- drop(positive %*% in_b)
  intercept <- effect <- numeric(nrow(counts))
  for (pass in 1:2) {
    depth <- colSums(positive * (logs - intercept - outer(effect, in_b))) / colSums(positive)
    residual <- positive * (logs - repeat_rows(depth, nrow(counts)))
    total <- rowSums(residual)
    effect <- (drop(residual %*% in_b) - total * seen_in_b / seen) /
      (seen_in_b + feature_ridge[2] - seen_in_b^2 / seen)
    intercept <- (total - effect * seen_in_b) / seen
  }
  list(features = cbind(intercept, effect), samples = depth)
}

# One effect per sample, or a regression on the design per feature, with the other side held fixed.
climb_samples <- function(fit, response, design, ridge, model) {
  offsets <- lapply(seq_along(ridge), function(k) tcrossprod(design, feature_coefficients(fit, k)))
  climb(fit$samples, t(response), offsets, matrix(1, nrow(response)), ridge, model)
}

climb_features <- function(fit, response, design, ridge, model) {
  offsets <- lapply(seq_len(ncol(fit$samples)), function(k) repeat_rows(fit$samples[, k], nrow(response)))
  climb(fit$features, response, offsets, design, ridge, model)
}

# Logistic regression of where the zeros are.
start_logits <- function(counts, design) {
  is_zero <- counts == 0
  fit <- list(features = matrix(0, nrow(counts), 2), samples = matrix(0, ncol(counts)))
  for (pass in 1:2) {
    fit$samples <- climb_samples(fit, is_zero, design, sample_ridge[2], logistic_model)
    fit$features <- climb_features(fit, is_zero, design, feature_ridge[3:4], logistic_model)
  }
  fit
}

linear_predictors <- function(fit, design) {
  lapply(1:2, function(k) {
    tcrossprod(cbind(feature_coefficients(fit, k), 1), cbind(design, fit$samples[, k]))
  })
}

fit_zinbwave <- function(counts, design) {
  tally <- rle(sort(counts[counts > 0]))
  objective <- function(fit, size) {
    penalty <- sum(fit$features^2 %*% feature_ridge, fit$samples^2 %*% sample_ridge) / 2
    log_likelihood(counts, tally, linear_predictors(fit, design), size) - penalty
  }
  fit <- Map(cbind, start_means(counts, design[, 2]), start_logits(counts, design))
  reached <- objective(fit, size = 1)
  for (sweep in seq_len(max_sweeps)) {
    size <- update_size(counts, tally, linear_predictors(fit, design))
    fit$features <- climb_features(fit, counts, design, feature_ridge, zinb_model(size))
    fit$samples <- climb_samples(fit, counts, design, sample_ridge, zinb_model(size))
    previous <- reached
    reached <- objective(fit, size)
    if (abs(reached - previous) < stopping_gain * abs(previous)) break
  }
  list(predictors = linear_predictors(fit, design), size = size)
}

run_method <- function(counts, samples, parameters, weights) {
  if (any(colSums(counts) == 0)) stop("ZINB-WaVE cannot fit a sample that has no reads.")
  if (any(rowSums(counts) == 0)) stop("ZINB-WaVE cannot fit a feature that is zero in every sample.")
  plain <- matrix(as.numeric(counts), nrow(counts))
  fit <- fit_zinbwave(plain, cbind(1, samples$condition == "B"))
  kernel <- nb_kernel(plain, fit$predictors[[1]], fit$size)
  structure(pmax(posterior_weights(plain, kernel, fit$predictors[[2]]), 1e-15), dimnames = dimnames(counts))
}
