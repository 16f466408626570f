# A group without reads fits equally well at any dispersion, yet the null model depends on that dispersion.
# NBID uses whatever value its optimiser has drifted to, so these features go through the same search.

starting_dispersion <- 0.1

# The two log rates where R's iteratively reweighted least squares stops, far down for the empty group.
starting_log_rates <- function(counts, exposure, group) {
  size <- 1 / starting_dispersion
  membership <- outer(group, 1:2, "==")
  deviance_at <- function(mu) {
    2 * sum(counts * log(pmax(counts, 1) / mu) - (counts + size) * log((counts + size) / (mu + size)))
  }
  mu <- counts + (counts == 0) / 6
  deviance <- deviance_at(mu)
  for (iteration in 1:25) {
    weight <- mu / (1 + mu / size)
    working_response <- log(mu / exposure) + (counts - mu) / mu
    log_rates <- drop((weight * working_response) %*% membership / weight %*% membership)
    mu <- exposure * exp(log_rates[group])
    previous <- deviance
    deviance <- deviance_at(mu)
    if (abs(deviance - previous) < 1e-8 * (abs(deviance) + 0.1)) break
  }
  log_rates
}

# One feature's two log dispersions and two log rates; missing if the search fails.
search_jointly <- function(counts, exposure, group) {
  in_b <- group - 1
  misfit <- function(point) {
    mu <- exposure * exp(point[3] + point[4] * in_b)
    -sum(dnbinom(counts, size = 1 / exp(point[group]), mu = mu, log = TRUE))
  }
  log_rates <- starting_log_rates(counts, exposure, group)
  # NEWUOA ignores the bounds, but takes its first step from them.
  search <- nloptr::nloptr(
    c(rep(log(starting_dispersion), 2), log_rates[1], diff(log_rates)), misfit,
    lb = c(rep(log(dispersion_range[1]), 2), -Inf, -Inf), ub = c(rep(log(dispersion_range[2]), 2), Inf, Inf),
    opts = list(algorithm = "NLOPT_LN_NEWUOA", xtol_rel = 1e-8, maxeval = 10000)
  )
  converged <- search$status %in% 1:4
  if (converged) c(search$solution[1:3], sum(search$solution[3:4])) else rep(NA_real_, 4)
}
