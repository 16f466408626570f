# A plain t-test, with one deliberate fault for each check of the contract test.

t_test <- function(counts, in_b, noise) {
  logs <- log2(counts + 1) + stats::rnorm(length(counts), sd = noise)
  pvalue <- apply(logs, 1, function(row) stats::t.test(row[in_b], row[!in_b])$p.value)
  result_table(rownames(counts), pvalue, log2fc = rowMeans(logs[, in_b]) - rowMeans(logs[, !in_b]))
}

linear_model <- function(values, design, contrast) {
  tested <- utils::tail(seq_len(ncol(design)), ncol(contrast))
  design <- with_contrast_last(design, contrast)
  fits <- apply(values, 1, function(y) {
    full <- stats::lm(y ~ 0 + design)
    c(stats::anova(stats::lm(y ~ 0 + design[, -tested]), full)[2, "Pr(>F)"], stats::coef(full)[ncol(design)])
  })
  result_table(rownames(values), fits[1, ], log2fc = fits[2, ])
}

with_design <- function(counts, fault, design, contrast, linear = NULL, genes = NULL) {
  switch(fault,
    last_coefficient = contrast <- cbind(diag(ncol(design))[, ncol(design)]),
    last_contrast = contrast <- contrast[, ncol(contrast), drop = FALSE],
    no_linear = linear <- NULL,
    fill = linear[is.na(linear)] <- 0
  )
  linear_model(log2(counts + 1) - if (is.null(linear)) 0 else log2(linear + 1), design, contrast)
}

run_method <- function(counts, samples, parameters, weights, ...) {
  if (...length() > 0) return(with_design(counts, parameters$fault, ...))
  in_b <- samples$condition == "B"
  if (parameters$fault == "larger_group" && mean(in_b) < 0.5) in_b <- !in_b
  if (parameters$fault == "own_seed") set.seed(NULL)
  table <- t_test(counts, in_b, noise = if (isTRUE(parameters$noisy)) 0.1 else 0)
  last <- nrow(table)
  switch(parameters$fault,
    rename = table$feature_id <- toupper(table$feature_id),
    percentages = table$padj <- 100 * table$padj,
    no_pvalues = table$pvalue <- NA,
    lose = table <- table[rowMeans(counts) < 20, ],
    sort = table$pvalue <- sort(table$pvalue),
    exchange = table$pvalue[c(1, last)] <- table$pvalue[c(last, 1)],
    negate = table$log2fc <- -table$log2fc
  )
  table
}
