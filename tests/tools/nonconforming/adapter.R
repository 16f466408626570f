# A plain t-test, with one deliberate fault for each check of the contract test.

t_test <- function(counts, in_b, noise) {
  logs <- log2(counts + 1) + stats::rnorm(length(counts), sd = noise)
  pvalue <- apply(logs, 1, function(row) stats::t.test(row[in_b], row[!in_b])$p.value)
  result_table(rownames(counts), pvalue, log2fc = rowMeans(logs[, in_b]) - rowMeans(logs[, !in_b]))
}

run_method <- function(counts, samples, parameters, weights) {
  in_b <- samples$condition == "B"
  if (parameters$fault == "larger_group" && mean(in_b) < 0.5) in_b <- !in_b
  if (parameters$fault == "own_seed") set.seed(NULL)
  table <- t_test(counts, in_b, noise = if (isTRUE(parameters$noisy)) 0.1 else 0)
  last <- nrow(table)
  switch(parameters$fault,
    rename = table$feature_id <- toupper(table$feature_id),
    percentages = table$padj <- 100 * table$padj,
    no_pvalues = table$pvalue <- NA,
    lose = table <- table[rowMeans(counts) < 20, ],
    sort = table$pvalue <- sort(table$pvalue),
    exchange = table$pvalue[c(1, last)] <- table$pvalue[c(last, 1)],
    negate = table$log2fc <- -table$log2fc
  )
  table
}
