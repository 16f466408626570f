suppressPackageStartupMessages({
  library(DESeq2)
  loadNamespace("glmGamPoi")
})
source("model.R")

run_method <- function(counts, samples, parameters, weights, design = design_matrix(samples),
                       contrast = last_coefficient(design)) {
  data <- data_for(counts, design)
  if (!is.null(samples$library_size)) {
    sizeFactors(data) <- given_size_factors(samples)
  } else if (any(colSums(counts) == 0)) {
    stop("A sample has no counts, so DESeq2 cannot normalise it.")
  }
  fit <- DESeq(
    data,
    test = "LRT", full = design, reduced = null_design(design, contrast), fitType = "glmGamPoi",
    sfType = "poscounts", minmu = 1e-6, minReplicatesForReplace = Inf, quiet = TRUE
  )
  table <- results(fit, independentFiltering = FALSE)
  log2fc <- if (ncol(contrast) == 1) coef(fit) %*% contrast else NA
  result_table(rownames(table), table$pvalue, table$padj, log2fc)
}

# R sets up S4 dispatch on first use, which costs as much as a fit. Done here, every forked job inherits it.
local({
  set.seed(1)
  example <- makeExampleDESeqDataSet(n = 40, m = 8, interceptMean = 7)
  run_method(counts(example), as.data.frame(colData(example)), list(), NULL)
})
