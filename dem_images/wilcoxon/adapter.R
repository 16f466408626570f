invisible(loadNamespace("edgeR"))

run_method <- function(counts, samples, parameters, weights) {
  if (any(colSums(counts) == 0)) stop("A sample has no counts, so it cannot be normalised.")
  cpm <- edgeR::cpm(edgeR::calcNormFactors(edgeR::DGEList(counts)))
  in_b <- samples$condition == "B"
  rank_sum_pvalue <- function(values) stats::wilcox.test(values[in_b], values[!in_b], exact = FALSE)$p.value
  pvalue <- apply(if (parameters$normalise) cpm else counts, 1, rank_sum_pvalue)
  log_mean <- function(group) log2(rowMeans(cpm[, group, drop = FALSE]) + 1)
  result_table(rownames(counts), pvalue, log2fc = log_mean(in_b) - log_mean(!in_b))
}
