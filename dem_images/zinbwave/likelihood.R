# The zero-inflated negative binomial, with the predictors log mean and logit of the zero inflation.

softplus <- function(x) (x + abs(x)) / 2 + log1p(exp(-abs(x)))

logistic <- function(x) 1 / (1 + exp(-x))

# The terms of the log density that involve the mean. For a zero there are no others.
nb_kernel <- function(counts, log_mean, size, mu = exp(log_mean)) {
  counts * log_mean - if (is.finite(size)) (counts + size) * log1p(mu / size) else mu
}

# The remaining terms, summed over a tally of the positive counts. lbeta stays precise at huge sizes.
nb_constant <- function(tally, size) {
  y <- tally$values
  sum(tally$lengths * if (is.finite(size)) -log(y) - lbeta(y, size) - y * log(size) else -lfactorial(y))
}

logistic_model <- list(
  value = function(is_zero, predictors) is_zero * predictors[[1]] - softplus(predictors[[1]]),
  derivatives = function(is_zero, predictors) {
    share <- logistic(predictors[[1]])
    list(score = list(is_zero - share), information = list(share * (1 - share)))
  }
)

# Each count's posterior probability of coming from the negative binomial part.
posterior_weights <- function(counts, kernel, logit) {
  zero <- which(counts == 0)
  replace(array(1, dim(counts)), zero, logistic(kernel[zero] - logit[zero]))
}

zinb_model <- function(size) {
  value <- function(counts, predictors) {
    logit <- predictors[[2]]
    cells <- nb_kernel(counts, predictors[[1]], size)
    zero <- which(counts == 0)
    cells[zero] <- logit[zero] + softplus(cells[zero] - logit[zero])
    cells - softplus(logit)
  }
  derivatives <- function(counts, predictors) {
    mu <- exp(predictors[[1]])
    inflation <- logistic(predictors[[2]])
    weight <- posterior_weights(counts, nb_kernel(counts, predictors[[1]], size, mu), predictors[[2]])
    doubt <- weight * (1 - weight)
    overdispersion <- 1 + mu / size
    residual <- (counts - mu) / overdispersion
    mixed <- doubt * residual
    list(
      score = list(weight * residual, 1 - weight - inflation),
      information = list(
        weight * mu * (1 + counts / size) / overdispersion^2 - mixed * residual, mixed,
        mixed, inflation * (1 - inflation) - doubt
      )
    )
  }
  list(value = value, derivatives = derivatives)
}

log_likelihood <- function(counts, tally, predictors, size) {
  sum(zinb_model(size)$value(counts, predictors)) + nb_constant(tally, size)
}

# zinbwave searches the log size on [-100, 100] by Brent's method, whose second and third points are 23.6
# and 52.8. On low counts the rounding error of R 4.2's density at the first of them decides between the
# two, and the search can then end only at the Poisson limit. This predicts that comparison.
ends_at_poisson <- function(counts, tally, predictors) {
  trial_size <- 17877302885.418812
  mu <- exp(predictors[[1]])
  weight <- posterior_weights(counts, -mu, predictors[[2]])
  true_difference <- sum(weight * ((counts - mu)^2 - counts)) / (2 * trial_size)
  y <- tally$values
  rounding <- (log(y / (trial_size + y)) - log(1 - trial_size / (trial_size + y))) / 2
  true_difference + sum((tally$lengths * rounding)[y >= 2]) < 0
}

update_size <- function(counts, tally, predictors) {
  if (ends_at_poisson(counts, tally, predictors)) return(Inf)
  profile <- function(log_size) log_likelihood(counts, tally, predictors, exp(log_size))
  exp(stats::optimize(profile, c(-10, 20), maximum = TRUE)$maximum)
}
