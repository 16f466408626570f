suppressPackageStartupMessages({
  library(edgeR)
  loadNamespace("sctransform")
  loadNamespace("glmGamPoi")
})

log_cpm_difference <- function(counts, samples) {
  log_cpm <- cpm(calcNormFactors(DGEList(counts)), log = TRUE, prior.count = 1)
  in_b <- samples$condition == "B"
  rowMeans(log_cpm[, in_b, drop = FALSE]) - rowMeans(log_cpm[, !in_b, drop = FALSE])
}

run_method <- function(counts, samples, parameters, weights) {
  if (any(colSums(counts) == 0)) stop("A sample has no counts, so sctransform cannot model it.")
  residuals <- sctransform::vst(
    counts,
    cell_attr = samples["condition"], latent_var = parameters$latent_variable,
    method = "glmGamPoi", min_cells = 3, n_genes = NULL, verbosity = 0
  )$y
  fit <- eBayes(lmFit(residuals, design_matrix(samples)))
  # The model's own coefficient is a difference of Pearson residuals, not a log ratio.
  log2fc <- if (parameters$fold_change) log_cpm_difference(counts, samples)[rownames(fit)] else NA
  result_table(rownames(fit), fit$p.value[, "conditionB"], log2fc = log2fc)
}
