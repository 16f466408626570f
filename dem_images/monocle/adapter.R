suppressPackageStartupMessages(library(monocle))
invisible(lapply(c("edgeR", "dplyr"), loadNamespace))

# monocle's own check gives two answers for a dense matrix. R 4.1 took the first; R 4.2 stops.
is_sparse <- function(x) class(x)[1] %in% c("dgCMatrix", "dgTMatrix")
utils::assignInNamespace("isSparseMatrix", is_sparse, "monocle")

# Formatting dplyr's deprecation notices would cost every job a quarter of a second.
options(lifecycle_verbosity = "quiet")

log_cpm_difference <- function(counts, in_b) {
  log_cpm <- edgeR::cpm(edgeR::calcNormFactors(edgeR::DGEList(counts)), log = TRUE, prior.count = 1)
  rowMeans(log_cpm[, in_b, drop = FALSE]) - rowMeans(log_cpm[, !in_b, drop = FALSE])
}

run_method <- function(counts, samples, parameters, weights) {
  if (any(colSums(counts) == 0)) stop("A sample has no counts, so it cannot be normalised.")
  features <- data.frame(gene_short_name = rownames(counts), row.names = rownames(counts))
  cells <- monocle::newCellDataSet(
    counts,
    phenoData = Biobase::AnnotatedDataFrame(samples["condition"]),
    featureData = Biobase::AnnotatedDataFrame(features),
    lowerDetectionLimit = 0.1, expressionFamily = VGAM::negbinomial()
  )
  cells <- BiocGenerics::estimateSizeFactors(cells)
  cells <- suppressMessages(BiocGenerics::estimateDispersions(cells))
  tested <- monocle::differentialGeneTest(cells, "~condition", "~1")[rownames(counts), ]
  log2fc <- log_cpm_difference(counts, samples$condition == "B")
  result_table(rownames(counts), tested$pval, tested$qval, log2fc)
}
