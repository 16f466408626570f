suppressPackageStartupMessages({
  library(DESeq2)
  loadNamespace("glmGamPoi")
})

run_method <- function(counts, samples, parameters, weights) {
  data <- DESeqDataSetFromMatrix(counts, samples, design_formula(samples))
  if (!is.null(samples$library_size)) {
    # Given library sizes are used as they are, with nothing estimated from the back-splice counts.
    sizeFactors(data) <- samples$library_size / exp(mean(log(samples$library_size)))
  } else if (any(colSums(counts) == 0)) {
    stop("A sample has no counts, so DESeq2 cannot normalise it.")
  }
  fit <- DESeq(
    data,
    test = "LRT", reduced = design_formula(samples, with_condition = FALSE), fitType = "glmGamPoi",
    sfType = "poscounts", minmu = 1e-6, minReplicatesForReplace = Inf, quiet = TRUE
  )
  table <- results(fit, independentFiltering = FALSE)
  result_table(rownames(table), table$pvalue, table$padj, table$log2FoldChange)
}

# R sets up S4 dispatch on first use, which costs as much as a fit. Done here, every forked job inherits it.
local({
  set.seed(1)
  example <- makeExampleDESeqDataSet(n = 40, m = 6, interceptMean = 7)
  run_method(counts(example), as.data.frame(colData(example)), list(), NULL)
})
