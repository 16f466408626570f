# Methods that fail in every way that the runner must survive, and one that works.

rank_test <- function(counts, samples) {
  ranks <- t(apply(counts, 1, rank))
  in_b <- samples$condition == "B"
  shift <- rowMeans(ranks[, in_b]) - rowMeans(ranks[, !in_b])
  result_table(rownames(counts), 2 * stats::pnorm(-abs(shift) / 2), log2fc = shift)
}

run_method <- function(counts, samples, parameters, weights) {
  # Fails unless the temporary folder outlived an earlier job's crash.
  writeLines("scratch", tempfile())
  answer <- switch(parameters$behaviour,
    raise = stop("a deliberate <b>error</b>"),
    hang = Sys.sleep(1e6),
    segfault = tools::pskill(Sys.getpid(), 11L),
    hoard = lapply(1:200, function(i) rep(i + 0.5, 1e7)),
    misname = result_table(paste0("other", seq_len(nrow(counts))), 0.5),
    dawdle = Sys.sleep(parameters$seconds)
  )
  if (is.data.frame(answer)) answer else rank_test(counts, samples)[rev(seq_len(nrow(counts))), ]
}
