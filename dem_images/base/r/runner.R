# Works through /in/jobs.csv as docs/contract.md describes. Libraries load once, with the adapter.

# Each forked child would compile the adapter afresh, which costs more than it saves.
invisible(compiler::enableJIT(0))
data.table::setDTthreads(1)

source("/opt/circdem/adapter_support.R")
source("/opt/circdem/tool/adapter.R", chdir = TRUE)

# The adapter owns the global environment, so its names cannot clash with these.
local({
  source("/opt/circdem/supervise.R", local = TRUE)

  read_matrix <- function(path) {
    table <- data.table::fread(path, sep = ",", header = TRUE, integer64 = "double")
    as.matrix(table, rownames = "feature_id")
  }

  read_input <- function(folder) {
    samples <- utils::read.csv(file.path(folder, "samples.csv"), stringsAsFactors = TRUE)
    samples$sample_id <- as.character(samples$sample_id)
    samples$condition <- factor(samples$condition, levels = c("A", "B"))
    rownames(samples) <- samples$sample_id
    weights <- file.path(folder, "weights.csv")
    list(
      counts = read_matrix(file.path(folder, "counts.csv")), samples = samples,
      weights = if (file.exists(weights)) read_matrix(weights)
    )
  }

  call_adapter <- function(job, input, parameters) {
    set.seed(job$seed)
    answer <- run_method(input$counts, input$samples, parameters, input$weights)
    if (is.matrix(answer)) {
      storage.mode(answer) <- "double"
      return(answer)
    }
    result_table(answer$feature_id, answer$pvalue, answer$padj, answer$log2fc)
  }

  write_table <- function(table, folder) {
    name <- if (is.matrix(table)) "weights.csv" else "results.csv"
    if (is.matrix(table)) table <- data.table::as.data.table(table, keep.rownames = "feature_id")
    # fwrite garbles numbers below the smallest normal double.
    flush_to_zero <- function(x) if (is.double(x)) replace(x, which(abs(x) < .Machine$double.xmin), 0) else x
    data.table::fwrite(lapply(table, flush_to_zero), file.path(folder, name))
  }

  write_outcome <- function(outcome, folder) {
    stopifnot("Cannot create the job's output folder." = dir.create(folder))
    if (outcome$status == "ok") write_table(outcome$table, folder)
    status <- jsonlite::toJSON(outcome[names(outcome) != "table"], auto_unbox = TRUE)
    # Unlike writeLines, fwrite stops on a full disk.
    partial <- file.path(folder, "status.partial")
    data.table::fwrite(list(as.character(status)), partial, quote = FALSE)
    stopifnot("Cannot write the job's status." = file.rename(partial, file.path(folder, "status.json")))
  }

  jobs <- utils::read.csv("/in/jobs.csv", colClasses = c(job_id = "character", matrix = "character"))
  for (row in seq_len(nrow(jobs))) {
    job <- jobs[row, ]
    if (row == 1 || job$matrix != jobs$matrix[row - 1]) input <- read_input(file.path("/in", job$matrix))
    parameters <- jsonlite::fromJSON(job$parameters)
    outcome <- supervise(
      function() call_adapter(job, input, parameters), job$time_limit_seconds, job$memory_limit_mb
    )
    write_outcome(outcome, file.path("/out", job$job_id))
  }
})
