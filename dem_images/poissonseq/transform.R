# PoissonSeq's sequencing depths, and the power transformation that makes the counts look Poisson.

epsilon <- 1e-8
bins <- 10

misfit <- function(values, depth) {
  expected <- outer(rowSums(values), depth)
  rowSums((values - expected)^2 / (expected + epsilon))
}

# Each sample's share of the features that fit the Poisson model neither best nor worst.
estimate_depth <- function(values) {
  depth <- colSums(values) / sum(values)
  for (pass in 1:5) {
    scores <- misfit(values, depth)
    # Low counts tie exactly at the quartiles, and rounding must not split them.
    limits <- stats::quantile(scores, c(0.25, 0.75), names = FALSE) * (1 + c(-1e-10, 1e-10))
    typical <- scores >= limits[1] & scores <= limits[2]
    totals <- colSums(values[typical, , drop = FALSE])
    depth <- totals / sum(totals)
  }
  list(depth = depth, typical = typical)
}

excess_dispersion <- function(root, counts) {
  values <- counts^(1 / root)
  fit <- estimate_depth(values)
  sum(misfit(values, fit$depth)[fit$typical]) - (nrow(counts) - 1) * (ncol(counts) - 1) / 2
}

# The excess has jumps, so any other root finder than the package's nested grids gives other answers.
poisson_root <- function(counts) {
  interval <- c(0.5, 5.5)
  root <- 1
  for (pass in 1:4) {
    grid <- seq(interval[1], interval[2], length.out = 6)
    excess <- vapply(grid, excess_dispersion, numeric(1), counts = counts)
    crossing <- which(excess[-6] >= 0 & excess[-1] <= 0)[1] + 0:1
    if (anyNA(crossing)) break
    interval <- grid[crossing]
    root <- if (sum(excess[crossing]) >= 0) interval[2] else interval[1]
  }
  root
}

# A natural cubic spline through the bins' roots, evaluated at `at`. Knots that coincide count once.
smooth_roots <- function(positions, roots, at) {
  knots <- unique(sort(positions)[c(1, 4, 7, 10)])
  if (length(knots) == 1) return(mean(roots))
  basis <- function(x) {
    cbind(1, splines::ns(x, knots = knots[-c(1, length(knots))], Boundary.knots = range(knots)))
  }
  drop(basis(at) %*% stats::lm.fit(basis(positions), roots)$coefficients)
}

power_transform <- function(counts) {
  log_means <- log(rowMeans(counts))
  bin_size <- nrow(counts) %/% bins
  members <- matrix(order(-rowSums(counts))[seq_len(bins * bin_size)], bin_size)
  positions <- apply(members, 2, function(rows) mean(log_means[rows]))
  roots <- apply(members, 2, function(rows) poisson_root(counts[rows, ]))
  counts^(1 / smooth_roots(positions, roots, at = log_means))
}
