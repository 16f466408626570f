suppressPackageStartupMessages({
  library(DESeq2)
  loadNamespace("genefilter")
  loadNamespace("scuttle")
})
source("model.R")
source("paired_columns.R")

# shorth stops when distant intervals tie for shortest, which small counts often cause.
densest_value <- function(log_ratios) {
  tryCatch(genefilter::shorth(log_ratios), error = function(e) genefilter::half.range.mode(log_ratios))
}

size_factors <- function(data, samples, estimator) {
  if (estimator == "none") return(rep(1, ncol(data)))
  if (!is.null(samples$library_size)) return(given_size_factors(samples))
  if (any(colSums(counts(data)) == 0)) stop("A sample has no counts, so DESeq2 cannot normalise it.")
  if (estimator == "ratio" && all(rowSums(counts(data) == 0) > 0)) {
    stop("Every feature has a zero in some sample, so DESeq2 cannot compute its default size factors.")
  }
  switch(estimator,
    ratio = ,
    poscounts = sizeFactors(estimateSizeFactors(data, type = estimator)),
    shorth = sizeFactors(estimateSizeFactors(data, type = "poscounts", locfunc = densest_value)),
    # scran's calculateSumFactors only calls this function, and scran is slow to load.
    scran = scuttle::pooledSizeFactors(counts(data), clusters = samples$condition)
  )
}

# DESeq2 puts a prior on fold changes only under a formula.
test_with_prior <- function(counts, samples, parameters) {
  data <- DESeqDataSetFromMatrix(counts, samples, design_formula(samples))
  sizeFactors(data) <- size_factors(data, samples, parameters$size_factors)
  fit <- DESeq(data, betaPrior = TRUE, quiet = TRUE)
  results(fit, contrast = c("condition", "B", "A"), independentFiltering = FALSE)
}

fit_model <- function(counts, samples, parameters, weights, design, contrast) {
  data <- data_for(counts, design)
  if (!is.null(weights)) assay(data, "weights") <- pmax(weights, 1e-6)
  sizeFactors(data) <- size_factors(data, samples, parameters$size_factors)
  # DESeq2's Wald test is of one contrast only.
  settings <- list(test = if (ncol(contrast) > 1) "LRT" else parameters$test, full = design, quiet = TRUE)
  if (settings$test == "LRT") settings$reduced <- null_design(design, contrast)
  if (isTRUE(parameters$low_counts)) settings <- c(settings, minmu = 1e-6, minReplicatesForReplace = Inf)
  do.call(DESeq, c(list(quote(data)), settings))
}

# Asked for two groups by name, results() gives a feature that has no read in either no change and a Wald
# p-value of 1. Given a model matrix, it cannot tell that a single coefficient is such a comparison.
with_empty_groups_unchanged <- function(fit, condition, coefficient) {
  in_group <- attr(fit, "modelMatrix")[, coefficient] == 1
  group <- condition[in_group][1]
  if (length(in_group) != length(condition) || !identical(unname(in_group), condition == group)) return(fit)
  empty <- rowSums(counts(fit)[, condition %in% c("A", as.character(group))]) == 0 & !mcols(fit)$allZero
  name <- resultsNames(fit)[coefficient]
  mcols(fit)[[name]][empty] <- 0
  if (attr(fit, "test") == "Wald") mcols(fit)[[paste0("WaldPvalue_", name)]][empty] <- 1
  fit
}

# Independent filtering aims at the most calls at the level `filter_alpha`. Without that level, it is off.
test_contrast <- function(fit, condition, contrast, filter_alpha) {
  table_of <- function(fit, ...) {
    if (is.null(filter_alpha)) return(results(fit, ..., independentFiltering = FALSE))
    results(fit, ..., alpha = filter_alpha)
  }
  if (ncol(contrast) > 1) return(transform(as.data.frame(table_of(fit)), log2FoldChange = NA, lfcSE = NA))
  coefficient <- which(contrast != 0)
  if (length(coefficient) > 1) return(table_of(fit, contrast = as.vector(contrast)))
  fit <- with_empty_groups_unchanged(fit, condition, coefficient)
  table <- table_of(fit, name = resultsNames(fit)[coefficient])
  table$log2FoldChange <- table$log2FoldChange * contrast[coefficient]
  table$lfcSE <- table$lfcSE * abs(contrast[coefficient])
  table
}

run_method <- function(counts, samples, parameters, weights, design = design_matrix(samples),
                       contrast = last_coefficient(design), linear = NULL) {
  if (isTRUE(parameters$beta_prior)) {
    table <- test_with_prior(counts, samples, parameters)
  } else {
    model <- list(counts = counts, design = design, contrast = contrast)
    if (!is.null(linear)) model <- paired_columns(counts, round(linear), design, contrast)
    fit <- fit_model(model$counts, samples, parameters, weights, model$design, model$contrast)
    table <- test_contrast(fit, samples$condition, model$contrast, parameters$filter_alpha)
  }
  result_table(rownames(table), table$pvalue, table$padj, table$log2FoldChange, log2fc_se = table$lfcSE)
}

# R sets up S4 dispatch on first use, which costs as much as a fit. Done here, every forked job inherits it.
local({
  set.seed(1)
  example <- makeExampleDESeqDataSet(n = 40, m = 8, interceptMean = 7)
  samples <- as.data.frame(colData(example))
  run_method(counts(example), samples, list(size_factors = "ratio", test = "Wald"), NULL)
})
