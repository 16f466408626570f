run_method <- function(counts, samples, parameters, weights) {
  result_table(rownames(counts), pvalue = stats::runif(nrow(counts)))
}
