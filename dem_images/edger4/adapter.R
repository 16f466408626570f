suppressPackageStartupMessages({
  library(edgeR)
  loadNamespace("statmod")
  loadNamespace("splines")
})
source("normalisation.R")

run_method <- function(counts, samples, parameters, weights, design = design_matrix(samples),
                       contrast = NULL) {
  # Since edgeR 4, glmQLFit estimates the negative binomial dispersion itself.
  fit <- glmQLFit(
    normalised_counts(counts, samples, "TMM"), design,
    legacy = parameters$legacy, robust = parameters$robust
  )
  table <- glmQLFTest(fit, contrast = contrast)$table
  result_table(rownames(table), table$PValue, log2fc = if (NCOL(contrast) == 1) table$logFC else NA)
}
