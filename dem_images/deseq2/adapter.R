suppressPackageStartupMessages({
  library(DESeq2)
  loadNamespace("genefilter")
  loadNamespace("scran")
})

# shorth stops when distant intervals tie for shortest, which small counts often cause.
densest_value <- function(log_ratios) {
  tryCatch(genefilter::shorth(log_ratios), error = function(e) genefilter::half.range.mode(log_ratios))
}

size_factors <- function(data, samples, estimator) {
  # Given library sizes are used as they are, with nothing estimated from the back-splice counts.
  if (!is.null(samples$library_size)) return(samples$library_size / exp(mean(log(samples$library_size))))
  if (any(colSums(counts(data)) == 0)) stop("A sample has no counts, so DESeq2 cannot normalise it.")
  if (estimator == "ratio" && all(rowSums(counts(data) == 0) > 0)) {
    stop("Every feature has a zero in some sample, so DESeq2 cannot compute its default size factors.")
  }
  switch(estimator,
    ratio = ,
    poscounts = sizeFactors(estimateSizeFactors(data, type = estimator)),
    shorth = sizeFactors(estimateSizeFactors(data, type = "poscounts", locfunc = densest_value)),
    scran = scran::calculateSumFactors(counts(data), clusters = samples$condition)
  )
}

run_method <- function(counts, samples, parameters, weights) {
  data <- DESeqDataSetFromMatrix(counts, samples, design_formula(samples))
  if (!is.null(weights)) assay(data, "weights") <- pmax(weights, 1e-6)
  sizeFactors(data) <- size_factors(data, samples, parameters$size_factors)

  settings <- list(test = parameters$test, betaPrior = isTRUE(parameters$beta_prior), quiet = TRUE)
  if (parameters$test == "LRT") settings$reduced <- design_formula(samples, with_condition = FALSE)
  if (isTRUE(parameters$low_counts)) settings <- c(settings, minmu = 1e-6, minReplicatesForReplace = Inf)
  fit <- do.call(DESeq, c(list(quote(data)), settings))

  table <- results(fit, contrast = c("condition", "B", "A"), independentFiltering = FALSE)
  result_table(rownames(table), table$pvalue, table$padj, table$log2FoldChange)
}

# R sets up S4 dispatch on first use, which costs as much as a fit. Done here, every forked job inherits it.
local({
  set.seed(1)
  example <- makeExampleDESeqDataSet(n = 40, m = 6, interceptMean = 7)
  samples <- as.data.frame(colData(example))
  run_method(counts(example), samples, list(size_factors = "ratio", test = "Wald"), NULL)
})
