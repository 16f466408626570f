# Each package called as its own guide shows, without circdem's runner, adapters or their helpers.
# Usage: Rscript direct_calls.R FOLDER, where FOLDER holds counts.csv, samples.csv and cases.csv.

folder <- commandArgs(trailingOnly = TRUE)
counts <- as.matrix(read.csv(file.path(folder, "counts.csv"), row.names = 1, na.strings = ""))
samples <- read.csv(file.path(folder, "samples.csv"), row.names = 1, stringsAsFactors = TRUE)
cases <- read.csv(file.path(folder, "cases.csv"))

dge_list <- function(sizes) {
  if (is.null(sizes)) return(edgeR::calcNormFactors(edgeR::DGEList(counts)))
  edgeR::DGEList(counts, lib.size = sizes, norm.factors = rep(1, ncol(counts)))
}

top_tags <- function(test) {
  edgeR::topTags(test, n = Inf, sort.by = "none")$table[c("PValue", "FDR", "logFC")]
}

edger_lrt <- function(formula, sizes) {
  design <- model.matrix(formula, samples)
  y <- edgeR::estimateDisp(dge_list(sizes), design)
  top_tags(edgeR::glmLRT(edgeR::glmFit(y, design), coef = "conditionB"))
}

edger4_qlf <- function(formula, sizes) {
  fit <- edgeR::glmQLFit(dge_list(sizes), model.matrix(formula, samples), robust = TRUE)
  stopifnot(packageVersion("edgeR") >= "4.2", !is.null(fit$df.residual.adj))
  top_tags(edgeR::glmQLFTest(fit, coef = "conditionB"))
}

voom <- function(formula, sizes) {
  design <- model.matrix(formula, samples)
  fit <- limma::eBayes(limma::lmFit(limma::voom(dge_list(sizes), design), design))
  limma::topTable(fit, "conditionB", number = Inf, sort.by = "none")[c("P.Value", "adj.P.Val", "logFC")]
}

deseq2 <- function(formula, sizes, ...) {
  suppressPackageStartupMessages(library(DESeq2))
  dds <- DESeqDataSetFromMatrix(counts, samples, formula)
  if (!is.null(sizes)) dds$sizeFactor <- sizes / prod(sizes)^(1 / length(sizes))
  table <- results(DESeq(dds, ...), name = "condition_B_vs_A", independentFiltering = FALSE)
  as.data.frame(table)[c("pvalue", "padj", "log2FoldChange")]
}

for (row in seq_len(nrow(cases))) {
  formula <- as.formula(cases$formula[row])
  sizes <- if (cases$library_sizes[row] == "True") as.numeric(samples$library_size)
  table <- switch(cases$method[row],
    "edger-dt" = ,
    "edger-libsize" = edger_lrt(formula, sizes),
    "edger4-qlf" = edger4_qlf(formula, sizes),
    "voom-dt" = voom(formula, sizes),
    "deseq2-wat" = deseq2(formula, sizes),
    "deseq2-lrt" = deseq2(formula, sizes, test = "LRT", reduced = update(formula, ~ . - condition))
  )
  write.csv(table, file.path(folder, paste0(cases$name[row], ".csv")), row.names = FALSE)
}
