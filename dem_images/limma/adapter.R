suppressPackageStartupMessages({
  library(edgeR)
  loadNamespace("statmod")
})

# Given library sizes are used as they are: TMM factors would scale them back to the back-splice counts.
normalised_counts <- function(counts, samples, normalisation) {
  if (!is.null(samples$library_size)) return(DGEList(counts, lib.size = as.numeric(samples$library_size)))
  if (any(colSums(counts) == 0)) stop("A sample has no counts, so voom cannot normalise it.")
  calcNormFactors(DGEList(counts), method = if (normalisation == "TMM") "TMM" else "none")
}

# A down-weighted zero is only part of an observation. Unless both the degrees of freedom and the variance
# allow for that, the test is far too liberal.
fit_with_zero_weights <- function(voomed, design, weights) {
  fit <- lmFit(voomed, design, weights = voomed$weights * weights)
  residual_df <- pmax(rowSums(weights) - ncol(design), 0)
  fit$sigma <- ifelse(residual_df > 0, fit$sigma * sqrt(fit$df.residual / residual_df), NA)
  fit$df.residual <- residual_df
  fit
}

run_method <- function(counts, samples, parameters, weights) {
  design <- design_matrix(samples)
  data <- normalised_counts(counts, samples, parameters$normalisation)
  between_samples <- if (parameters$normalisation == "quantile") "quantile" else "none"
  voomed <- function() voom(data, design, normalize.method = between_samples, weights = weights)
  fit <- switch(parameters$fit,
    precision_weights = lmFit(voomed(), design),
    precision_and_zero_weights = fit_with_zero_weights(voomed(), design, weights),
    sample_weights = voomLmFit(data, design, normalize.method = between_samples, sample.weights = TRUE)
  )
  fit <- eBayes(fit, robust = parameters$robust)
  result_table(rownames(fit), fit$p.value[, "conditionB"], log2fc = fit$coefficients[, "conditionB"])
}
