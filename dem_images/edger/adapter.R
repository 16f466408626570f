suppressPackageStartupMessages({
  library(edgeR)
  loadNamespace("statmod")
  loadNamespace("splines")
})
source("weighted_f_test.R")

# Given library sizes are used as they are. TMM factors from the back-splice counts would scale them back
# to those counts, and so hide the global change in circular RNA that the user wants to keep.
normalised_counts <- function(counts, samples, normalisation) {
  if (!is.null(samples$library_size)) return(DGEList(counts, lib.size = as.numeric(samples$library_size)))
  if (normalisation == "given") not_applicable("The sample sheet gives no library sizes.")
  if (any(colSums(counts) == 0)) stop("A sample has no counts, so edgeR cannot normalise it.")
  calcNormFactors(DGEList(counts), method = normalisation)
}

# The estimate is infinite when the dispersions do not vary about their trend.
estimated_prior_df <- function(data, design) {
  min(estimateDisp(data, design)$prior.df, 1000)
}

with_dispersions <- function(data, design, parameters) {
  switch(parameters$dispersion,
    standard = estimateDisp(data, design),
    robust_prior = estimateDisp(data, design, robust = TRUE),
    observation_weights = {
      prior_df <- parameters$prior_df
      if (identical(prior_df, "estimated")) prior_df <- estimated_prior_df(data, design)
      estimateGLMRobustDisp(data, design, prior.df = prior_df)
    }
  )
}

run_method <- function(counts, samples, parameters, weights) {
  design <- design_matrix(samples)
  data <- normalised_counts(counts, samples, parameters$normalisation)
  data$weights <- weights
  data <- with_dispersions(data, design, parameters)
  # Some published pipelines call glmQLFit before glmLRT, which ignores all that it adds to glmFit.
  table <- switch(parameters$test,
    likelihood_ratio = glmLRT(glmFit(data, design))$table,
    quasi_likelihood = glmQLFTest(glmQLFit(data, design, robust = TRUE))$table,
    weighted_f = weighted_f_test(glmFit(data, design), weights)
  )
  result_table(rownames(table), table$PValue, log2fc = table$logFC)
}
