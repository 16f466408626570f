suppressPackageStartupMessages(library(metagenomeSeq))

run_method <- function(counts, samples, parameters, weights) {
  if (any(colSums(counts > 0) < 2)) stop("A sample has counts for fewer than two features: too few to scale.")
  experiment <- metagenomeSeq::newMRexperiment(
    counts,
    phenoData = Biobase::AnnotatedDataFrame(samples["condition"])
  )
  quantile <- suppressMessages(metagenomeSeq::cumNormStatFast(experiment))
  experiment <- metagenomeSeq::cumNorm(experiment, p = quantile)
  fit <- metagenomeSeq::fitFeatureModel(experiment, design_matrix(samples), coef = 2)
  table <- metagenomeSeq::MRtable(fit, number = Inf, by = 2, adjustMethod = "BH")
  result_table(rownames(table), table$pvalues, table$adjPvalues, table$logFC / log(2))
}
