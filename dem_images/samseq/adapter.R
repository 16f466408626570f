invisible(loadNamespace("samr"))

run_method <- function(counts, samples, parameters, weights) {
  if (any(colSums(counts) == 0)) stop("A sample has no counts, so it cannot be normalised.")
  features <- rownames(counts)
  fit <- samr::SAMseq(
    counts, as.integer(samples$condition),
    resp.type = "Two class unpaired", geneid = features, genenames = features,
    nperms = 100, nresamp = 20, fdr.output = 1
  )
  pvalue <- samr::samr.pvalues.from.perms(fit$samr.obj$tt, fit$samr.obj$ttstar)
  # Only the features in these two tables of text have a q-value and a fold change. Either may be NULL.
  listed <- rbind(fit$siggenes.table$genes.up, fit$siggenes.table$genes.lo)
  rows <- match(features, listed[, "Gene ID"])
  column <- function(name) as.numeric(listed[, name])[rows]
  padj <- ifelse(is.na(rows), 1, column("q-value(%)") / 100)
  result_table(features, pvalue, padj, log2(column("Fold Change")))
}
