# Newton's method for many small ridge regressions at once, one per row of a matrix.
#
# A cell model takes the responses and a list of linear predictors, all matrices of one shape. Its `value`
# is each cell's log-likelihood; its `derivatives` are the `score` per predictor and the `information`
# (the negated second derivative) per pair of predictors, in column-major order.

max_newton_steps <- 100
max_halvings <- 30
cells_per_block <- 1e5

# The likelihood is not concave, so eigenvalues count by their absolute value. Elimination gives the same
# direction wherever all are positive, and does so for all rows at once.
ascent_directions <- function(gradient, information) {
  size <- ncol(gradient)
  equations <- lapply(seq_len(size), function(i) {
    cbind(information[, (i - 1) * size + seq_len(size), drop = FALSE], gradient[, i])
  })
  concave <- TRUE
  for (i in seq_len(size)) {
    pivot <- equations[[i]][, i]
    concave <- concave & pivot > 1e-12
    equations[[i]] <- equations[[i]] / pivot
    for (j in seq_len(size)[-i]) equations[[j]] <- equations[[j]] - equations[[j]][, i] * equations[[i]]
  }
  directions <- do.call(cbind, lapply(equations, function(equation) equation[, size + 1]))
  for (row in which(!concave)) {
    spectrum <- eigen(matrix(information[row, ], size), symmetric = TRUE)
    along_axes <- crossprod(spectrum$vectors, gradient[row, ]) / pmax(abs(spectrum$values), 1e-12)
    directions[row, ] <- spectrum$vectors %*% along_axes
  }
  directions
}

climb_block <- function(coefficients, response, offsets, design, ridge, model) {
  size <- length(ridge)
  predictor_of <- rep(seq_along(offsets), each = ncol(design))
  columns <- design[, rep(seq_len(ncol(design)), length(offsets)), drop = FALSE]

  evaluate <- function(what, at, rows) {
    predictors <- lapply(seq_along(offsets), function(k) {
      offsets[[k]][rows, , drop = FALSE] + tcrossprod(at[, predictor_of == k, drop = FALSE], design)
    })
    what(response[rows, , drop = FALSE], predictors)
  }
  objective <- function(at, rows) rowSums(evaluate(model$value, at, rows)) - drop(at^2 %*% ridge) / 2

  newton_step <- function(at, rows) {
    cells <- evaluate(model$derivatives, at, rows)
    gradient <- do.call(cbind, lapply(cells$score, `%*%`, design)) - at * rep(ridge, each = nrow(at))
    information <- do.call(cbind, lapply(seq_len(size), function(i) {
      pairs <- (predictor_of[i] - 1) * length(offsets) + seq_along(offsets)
      column <- do.call(cbind, lapply(cells$information[pairs], `%*%`, design * columns[, i]))
      column[, i] <- column[, i] + ridge[i]
      column
    }))
    direction <- ascent_directions(gradient, information)
    longest <- do.call(pmax, c(1, lapply(seq_len(size), function(i) abs(direction[, i]))))
    list(move = direction / longest, promised_gain = rowSums(direction * gradient) / 2)
  }

  rows <- seq_len(nrow(response))
  value <- objective(coefficients, rows)
  for (iteration in seq_len(max_newton_steps)) {
    step <- newton_step(coefficients[rows, , drop = FALSE], rows)
    unfinished <- step$promised_gain > 1e-8 + 1e-13 * abs(value[rows])
    pending <- seq_along(rows)
    for (halving in 0:max_halvings) {
      trying <- rows[pending]
      trial <- coefficients[trying, , drop = FALSE] + step$move[pending, , drop = FALSE] / 2^halving
      reached <- objective(trial, trying)
      better <- reached > value[trying]
      coefficients[trying[better], ] <- trial[better, ]
      value[trying[better]] <- reached[better]
      pending <- pending[!better & unfinished[pending]]
      if (length(pending) == 0) break
    }
    unfinished[pending] <- FALSE
    rows <- rows[unfinished]
    if (length(rows) == 0) break
  }
  coefficients
}

# Moves each row of `coefficients` to the nearest maximum of its penalised likelihood. A row holds one
# coefficient per column of `design` for each predictor in turn; `offsets` has a matrix per predictor.
climb <- function(coefficients, response, offsets, design, ridge, model) {
  rows_per_block <- ceiling(cells_per_block / ncol(response))
  for (first in seq(1, nrow(response), by = rows_per_block)) {
    rows <- first:min(first + rows_per_block - 1, nrow(response))
    block_of <- function(x) x[rows, , drop = FALSE]
    coefficients[rows, ] <- climb_block(
      block_of(coefficients), block_of(response), lapply(offsets, block_of), design, ridge, model
    )
  }
  coefficients
}
