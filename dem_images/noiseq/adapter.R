suppressPackageStartupMessages(library(NOISeq))

run_method <- function(counts, samples, parameters, weights) {
  if (any(colSums(counts) == 0)) stop("A sample has no counts, so it cannot be normalised.")
  fit <- NOISeq::noiseqbio(
    NOISeq::readData(counts, factors = samples["condition"]),
    factor = "condition", k = 0.5, norm = "tmm", lc = 0, r = 50, nclust = 15, adj = 1.5, a0per = 0.9,
    filter = 0, random.seed = 12345
  )
  table <- fit@results[[1]]
  local_fdr <- 1 - table$prob
  # NOISeq reports A over B.
  result_table(rownames(table), local_fdr, local_fdr, -table$log2FC)
}
