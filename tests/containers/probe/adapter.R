# A seeded weights step with a test that uses it, a plain test, and two methods that show how a
# container is run.

# The time limit is the sign, since it alone reaches a container without changing a job's key.
stall_if_asked <- function() {
  if (utils::read.csv("/in/jobs.csv")$time_limit_seconds[1] == 777) {
    file.create("/out/stalled")
    Sys.sleep(777)
  }
}

weighted_test <- function(counts, samples, weights) {
  stall_if_asked()
  logged <- log2(counts + 1) * weights
  in_b <- samples$condition == "B"
  shift <- rowMeans(logged[, in_b]) - rowMeans(logged[, !in_b])
  result_table(rownames(counts), 2 * stats::pnorm(-3 * abs(shift)), log2fc = shift)
}

linear_test <- function(counts, samples) {
  logged <- t(log2(counts + 1))
  in_b <- as.numeric(samples$condition == "B")
  r <- stats::cor(logged - rowMeans(logged), in_b)[, 1]
  df <- length(in_b) - 2
  pvalue <- 2 * stats::pt(-abs(r) * sqrt(df / (1 - r^2)), df)
  # So crude a normalisation holds the FDR under one-sided changes only with a stricter adjustment.
  result_table(rownames(counts), pvalue, padj = pmin(1, 10 * length(pvalue) * pvalue))
}

surroundings <- function() {
  writable <- function(folder) suppressWarnings(file.create(file.path(folder, "written")))
  large <- tempfile()
  writeBin(raw(80e6), large)
  on.exit(unlink(large))
  status <- readLines("/proc/self/status")
  list(
    secrets = grep("SECRET", names(Sys.getenv()), value = TRUE),
    home_is_mounted = any(grepl("user-home", readLines("/proc/self/mountinfo"))),
    routes = length(readLines("/proc/net/route")[-1]),
    interfaces = trimws(sub(":.*", "", readLines("/proc/net/dev")[-(1:2)])),
    writable = Filter(writable, c("/in", "/out", "/opt/circdem")),
    temporary_bytes = file.size(large),
    capabilities = sub("CapEff:\\s*", "", grep("^CapEff", status, value = TRUE))
  )
}

run_method <- function(counts, samples, parameters, weights) {
  switch(parameters$behaviour,
    weigh = array(stats::runif(length(counts), 0.8, 1), dim(counts), dimnames(counts)),
    test = weighted_test(counts, samples, weights),
    correlate = linear_test(counts, samples),
    inspect = not_applicable(as.character(jsonlite::toJSON(surroundings(), digits = NA))),
    wait = Sys.sleep(600)
  )
}
