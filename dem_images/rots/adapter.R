invisible(lapply(c("edgeR", "ROTS"), loadNamespace))

run_method <- function(counts, samples, parameters, weights) {
  if (any(colSums(counts) == 0)) stop("A sample has no counts, so it cannot be normalised.")
  cpm <- edgeR::cpm(edgeR::calcNormFactors(edgeR::DGEList(counts)))
  fit <- ROTS::ROTS(
    cpm, as.character(samples$condition),
    B = 1000, K = 1000, log = FALSE, seed = 123, verbose = FALSE
  )
  # A constant feature's statistic can be 0/0. ROTS then leaves its p-value at 0, or off the end.
  tested <- replace(seq_len(nrow(counts)), is.na(fit$d), NA)
  # ROTS reports A over B.
  result_table(rownames(counts), fit$pvalue[tested], fit$FDR[tested], -fit$logfc)
}
