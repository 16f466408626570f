suppressPackageStartupMessages({
  library(edgeR)
  loadNamespace("statmod")
  loadNamespace("splines")
})

# Given library sizes are used as they are: TMM factors would scale them back to the back-splice counts.
normalised_counts <- function(counts, samples) {
  if (!is.null(samples$library_size)) return(DGEList(counts, lib.size = as.numeric(samples$library_size)))
  if (any(colSums(counts) == 0)) stop("A sample has no counts, so edgeR cannot normalise it.")
  normLibSizes(DGEList(counts), method = "TMM")
}

run_method <- function(counts, samples, parameters, weights) {
  # Since edgeR 4, glmQLFit estimates the negative binomial dispersion itself.
  fit <- glmQLFit(
    normalised_counts(counts, samples), design_matrix(samples),
    legacy = parameters$legacy, robust = parameters$robust
  )
  table <- glmQLFTest(fit)$table
  result_table(rownames(table), table$PValue, log2fc = table$logFC)
}
