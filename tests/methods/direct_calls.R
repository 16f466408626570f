# Each package called as its own guide shows, without circdem's runner, adapters or their helpers.
# Usage: Rscript direct_calls.R FOLDER. FOLDER holds cases.csv, and a folder of tables for each study.
#
# A case tests the coefficients that match `tested`, or else `above` against `below`, two levels of condition.

folder <- commandArgs(trailingOnly = TRUE)
cases <- read.csv(file.path(folder, "cases.csv"), colClasses = "character")

read_case <- function(case) {
  read <- function(name, ...) read.csv(file.path(folder, case$study, name), row.names = 1, ...)
  case <- as.list(case)
  case$counts <- as.matrix(read("counts.csv", na.strings = ""))
  case$samples <- read("samples.csv", stringsAsFactors = TRUE)
  case$sizes <- if (case$library_sizes == "True") as.numeric(case$samples$library_size)
  if (case$method == "edger-ciriquant") case$genes <- read("genes.csv")
  case$formula <- as.formula(case$formula)
  case$design <- model.matrix(case$formula, case$samples)
  is_level <- function(level) colnames(case$design) == paste0("condition", level)
  case$contrast <- is_level(case$above) - is_level(case$below)
  case$coef <- which(case$contrast != 0)
  if (nzchar(case$tested)) case$coef <- grep(case$tested, colnames(case$design))
  case$between_others <- any(case$contrast < 0)
  case
}

dge_list <- function(case) {
  if (is.null(case$sizes)) return(edgeR::calcNormFactors(edgeR::DGEList(case$counts)))
  edgeR::DGEList(case$counts, lib.size = case$sizes, norm.factors = rep(1, ncol(case$counts)))
}

top_tags <- function(test, fit, case) {
  tested <- if (case$between_others) test(fit, contrast = case$contrast) else test(fit, coef = case$coef)
  table <- edgeR::topTags(tested, n = Inf, sort.by = "none")$table
  cbind(pvalue = table$PValue, padj = table$FDR, log2fc = table[["logFC"]])
}

edger_lrt <- function(case, y = dge_list(case), ...) {
  top_tags(edgeR::glmLRT, edgeR::glmFit(edgeR::estimateDisp(y, case$design, ...), case$design), case)
}

ciriquant <- function(case) {
  genes <- edgeR::DGEList(case$genes, group = case$samples$condition)
  sizes <- edgeR::calcNormFactors(genes[edgeR::filterByExpr(genes), , keep.lib.sizes = FALSE])$samples
  y <- edgeR::DGEList(case$counts, sizes$lib.size, sizes$norm.factors, group = case$samples$condition)
  edger_lrt(case, y, robust = TRUE)
}

edger4_qlf <- function(case) {
  fit <- edgeR::glmQLFit(dge_list(case), case$design, robust = TRUE)
  stopifnot(packageVersion("edgeR") >= "4.2", !is.null(fit$df.residual.adj))
  top_tags(edgeR::glmQLFTest, fit, case)
}

voom <- function(case) {
  if (case$between_others) {
    case$samples$condition <- relevel(case$samples$condition, case$below)
    case$design <- model.matrix(case$formula, case$samples)
    case$coef <- paste0("condition", case$above)
  }
  fit <- limma::eBayes(limma::lmFit(limma::voom(dge_list(case), case$design), case$design))
  table <- limma::topTable(fit, case$coef, number = Inf, sort.by = "none")
  log2fc <- table[["logFC"]]
  se <- if (!is.null(log2fc)) log2fc / table$t
  cbind(pvalue = table$P.Value, padj = table$adj.P.Val, log2fc = log2fc, log2fc_se = se)
}

deseq2 <- function(case, test = "Wald", filtering = FALSE, ...) {
  suppressPackageStartupMessages(library(DESeq2))
  dds <- DESeqDataSetFromMatrix(case$counts, case$samples, case$formula)
  if (!is.null(case$sizes)) dds$sizeFactor <- case$sizes / prod(case$sizes)^(1 / length(case$sizes))
  joint <- length(case$coef) > 1 && !case$between_others
  if (joint || test == "LRT") {
    dds <- DESeq(dds, test = "LRT", reduced = update(case$formula, ~ . - condition), ...)
  } else {
    dds <- DESeq(dds)
  }
  by_level <- list(contrast = c("condition", case$above, case$below))
  by_name <- list(name = resultsNames(dds)[max(case$coef)])
  which <- if (nzchar(case$above) && test == "Wald") by_level else by_name
  table <- do.call(results, c(list(quote(dds), independentFiltering = filtering), which))
  tests <- cbind(pvalue = table$pvalue, padj = table$padj)
  if (joint) tests else cbind(tests, log2fc = table$log2FoldChange, log2fc_se = table$lfcSE)
}

for (row in seq_len(nrow(cases))) {
  case <- read_case(cases[row, ])
  table <- switch(case$method,
    "edger-dt" = ,
    "edger-libsize" = edger_lrt(case),
    "edger-ciriquant" = ciriquant(case),
    "edger4-qlf" = edger4_qlf(case),
    "voom-dt" = voom(case),
    "deseq2" = deseq2(case, filtering = TRUE),
    "deseq2-wat" = deseq2(case),
    "deseq2-lrt" = deseq2(case, "LRT"),
    "glmgampoi" = deseq2(case, "LRT", fitType = "glmGamPoi", sfType = "poscounts")
  )
  write.csv(table, file.path(folder, paste0(case$name, ".csv")), row.names = FALSE)
}
