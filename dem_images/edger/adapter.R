suppressPackageStartupMessages({
  library(edgeR)
  loadNamespace("statmod")
  loadNamespace("splines")
})
source("normalisation.R")
source("paired_columns.R")
source("weighted_f_test.R")

# The library sizes and TMM factors are those of the expressed genes.
normalised_by_genes <- function(counts, samples, genes) {
  if (is.null(genes)) not_applicable("There is no gene count matrix.")
  expressed <- genes[filterByExpr(genes, group = samples$condition), , drop = FALSE]
  if (any(colSums(expressed) == 0)) stop("A sample has no reads in any expressed gene.")
  sizes <- calcNormFactors(DGEList(expressed))$samples
  DGEList(counts, lib.size = sizes$lib.size, norm.factors = sizes$norm.factors)
}

# One size for both columns of a sample leaves its ratios as they are. TMM sizes for each kind of column
# take out whatever the sample's ratios have in common.
normalised_pairs <- function(both, normalisation) {
  halves <- lapply(split(seq_len(ncol(both)), rep(1:2, each = ncol(both) / 2)), function(columns) {
    both[, columns, drop = FALSE]
  })
  if (normalisation == "TMM") {
    sizes <- exp(unlist(lapply(halves, function(half) getOffset(normalised_counts(half, NULL, "TMM")))))
  } else {
    sizes <- rep(colSums(halves[[1]] + halves[[2]]), 2)
    if (any(sizes == 0)) stop("A sample has no reads at any junction whose linear count is known.")
  }
  DGEList(both, lib.size = unname(sizes))
}

# The estimate is infinite when the dispersions do not vary about their trend.
estimated_prior_df <- function(data, design) {
  min(estimateDisp(data, design)$prior.df, 1000)
}

with_dispersions <- function(data, design, parameters) {
  switch(parameters$dispersion,
    standard = estimateDisp(data, design),
    no_trend = estimateDisp(data, design, trend.method = "none"),
    robust_prior = estimateDisp(data, design, robust = TRUE),
    observation_weights = {
      prior_df <- parameters$prior_df
      if (identical(prior_df, "estimated")) prior_df <- estimated_prior_df(data, design)
      estimateGLMRobustDisp(data, design, prior.df = prior_df)
    }
  )
}

# Without a contrast, edgeR tests the last coefficient.
test_counts <- function(data, design, contrast, parameters) {
  data <- with_dispersions(data, design, parameters)
  # Some published pipelines call glmQLFit before glmLRT, which ignores all that it adds to glmFit.
  table <- switch(parameters$test,
    likelihood_ratio = glmLRT(glmFit(data, design), contrast = contrast)$table,
    # On the host, edgeR 4 would otherwise run its own new test.
    quasi_likelihood = glmQLFTest(
      glmQLFit(data, design, robust = TRUE, legacy = TRUE),
      contrast = contrast
    )$table,
    weighted_f = weighted_f_test(glmFit(data, design), data$weights)
  )
  result_table(rownames(table), table$PValue, log2fc = if (NCOL(contrast) == 1) table$logFC else NA)
}

run_method <- function(counts, samples, parameters, weights, design = design_matrix(samples),
                       contrast = NULL, linear = NULL, genes = NULL) {
  if (!is.null(linear)) {
    pairs <- paired_columns(counts, linear, design, contrast)
    data <- normalised_pairs(pairs$counts, parameters$normalisation)
    return(test_counts(data, pairs$design, pairs$contrast, parameters))
  }
  data <- switch(parameters$normalisation,
    genes = normalised_by_genes(counts, samples, genes),
    normalised_counts(counts, samples, parameters$normalisation)
  )
  data$weights <- weights
  test_counts(data, design, contrast, parameters)
}
