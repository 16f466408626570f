suppressPackageStartupMessages({
  library(edgeR)
  loadNamespace("statmod")
  loadNamespace("splines")
})
source("normalisation.R")

# A down-weighted zero is only part of an observation. Unless both the degrees of freedom and the variance
# allow for that, the test is far too liberal.
fit_with_zero_weights <- function(voomed, design, weights) {
  fit <- lmFit(voomed, design, weights = voomed$weights * weights)
  residual_df <- pmax(rowSums(weights) - ncol(design), 0)
  fit$sigma <- ifelse(residual_df > 0, fit$sigma * sqrt(fit$df.residual / residual_df), NA)
  fit$df.residual <- residual_df
  fit
}

fit_counts <- function(counts, samples, design, parameters, weights) {
  data <- normalised_counts(counts, samples, if (parameters$normalisation == "TMM") "TMM" else "none")
  between_samples <- if (parameters$normalisation == "quantile") "quantile" else "none"
  voomed <- function() voom(data, design, normalize.method = between_samples, weights = weights)
  fit <- switch(parameters$fit,
    precision_weights = lmFit(voomed(), design),
    precision_and_zero_weights = fit_with_zero_weights(voomed(), design, weights),
    sample_weights = voomLmFit(data, design, normalize.method = between_samples, sample.weights = TRUE)
  )
  eBayes(fit, robust = parameters$robust)
}

# lmFit leaves out the cells whose linear count is unknown.
fit_log_ratios <- function(counts, linear, design) {
  if (all(is.na(linear))) not_applicable("No feature has a known linear count.")
  fit <- lmFit(log2((counts + 0.5) / (linear + 0.5)), design)
  # The variance of a log ratio depends on the circular count, which is the smaller, and not on the ratio.
  fit$Amean <- log2(rowMeans(counts) + 0.5)
  eBayes(fit, trend = TRUE)
}

run_method <- function(counts, samples, parameters, weights, design = design_matrix(samples),
                       contrast = NULL, linear = NULL) {
  # The contrast is fitted as a coefficient, since contrasts.fit is only approximate with weights or gaps.
  if (!is.null(contrast)) design <- with_contrast_last(design, contrast)
  tested <- utils::tail(seq_len(ncol(design)), NCOL(contrast))
  fit <- switch(parameters$fit,
    log_ratios = fit_log_ratios(counts, linear, design),
    fit_counts(counts, samples, design, parameters, weights)
  )
  if (length(tested) > 1) return(result_table(rownames(fit), fit[, tested]$F.p.value))
  result_table(
    rownames(fit), fit$p.value[, tested],
    log2fc = fit$coefficients[, tested], log2fc_se = fit$stdev.unscaled[, tested] * sqrt(fit$s2.post)
  )
}
