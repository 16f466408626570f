# Maximises many functions of one variable at once: `objective` maps a vector of arguments, one for each
# function, to their values. A grid guards against local maxima, and golden sections refine its best point.
maximise_each <- function(objective, lower, upper, grid_points = 25, sections = 26) {
  spacing <- (upper - lower) / (grid_points - 1)
  best <- lower
  value <- objective(best)
  for (point in seq_len(grid_points - 1)) {
    trial <- lower + point * spacing
    reached <- objective(trial)
    best <- ifelse(reached > value, trial, best)
    value <- pmax(reached, value)
  }
  left <- pmax(best - spacing, lower)
  right <- pmin(best + spacing, upper)
  for (section in seq_len(sections)) {
    rightwards <- right - best > best - left
    trial <- best + (3 - sqrt(5)) / 2 * (ifelse(rightwards, right, left) - best)
    reached <- objective(trial)
    better <- reached > value
    new_limit <- ifelse(better, best, trial)
    left <- ifelse(better == rightwards, new_limit, left)
    right <- ifelse(better == rightwards, right, new_limit)
    best <- ifelse(better, trial, best)
    value <- pmax(reached, value)
  }
  list(argument = best, value = value)
}

# The sum of log(1 + i / size) over i below each count, added up by row. Unlike a difference of
# log-gamma values it stays precise near the Poisson limit.
rising_terms <- function(counts, size) {
  above_one <- which(counts > 1)
  y <- counts[above_one]
  size <- size[(above_one - 1) %% nrow(counts) + 1]
  rowSums(replace(array(0, dim(counts)), above_one, lgamma(y) - lbeta(y, size) - y * log(size)))
}
