# Works through lists of jobs as the container contract lays down. Libraries load once, with the adapter.

# Each forked child would compile the adapter afresh, which costs more than it saves.
invisible(compiler::enableJIT(0))
data.table::setDTthreads(1)

# The host launcher sets these variables; an image has the defaults.
source(file.path(Sys.getenv("CIRCDEM_BASE", "/opt/circdem"), "adapter_support.R"))
source(file.path(Sys.getenv("CIRCDEM_TOOL", "/opt/circdem/tool"), "adapter.R"), chdir = TRUE)

# The adapter owns the global environment, so its names cannot clash with these.
local({
  source(file.path(Sys.getenv("CIRCDEM_BASE", "/opt/circdem"), "supervise.R"), local = TRUE)
  input_folder <- Sys.getenv("CIRCDEM_IN", "/in")
  output_folder <- Sys.getenv("CIRCDEM_OUT", "/out")

  read_matrix <- function(path) {
    table <- data.table::fread(path, sep = ",", header = TRUE, integer64 = "double")
    as.matrix(table, rownames = 1)
  }

  # The arguments of run_method: every table beyond the first four goes by its file's name.
  read_input <- function(folder) {
    samples <- utils::read.csv(file.path(folder, "samples.csv"), stringsAsFactors = TRUE)
    samples$sample_id <- as.character(samples$sample_id)
    rownames(samples) <- samples$sample_id
    files <- setdiff(list.files(folder), "samples.csv")
    tables <- stats::setNames(lapply(file.path(folder, files), read_matrix), sub("[.]csv$", "", files))
    list(
      counts = tables[["counts"]], samples = samples, weights = tables[["weights"]],
      named = tables[setdiff(names(tables), c("counts", "weights"))]
    )
  }

  call_adapter <- function(job, input, parameters) {
    set.seed(job$seed)
    answer <- do.call(
      function(...) run_method(input$counts, input$samples, parameters, input$weights, ...), input$named
    )
    if (is.matrix(answer)) {
      storage.mode(answer) <- "double"
      return(answer)
    }
    table <- result_table(answer$feature_id, answer$pvalue, answer$padj, answer[["log2fc"]])
    optional <- intersect(c("log2fc_se", "log2fc_low", "log2fc_high"), names(answer))
    table[optional] <- lapply(optional, function(column) as.numeric(answer[[column]]))
    table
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

  run_jobs <- function(path) {
    jobs <- utils::read.csv(path, colClasses = c(job_id = "character", matrix = "character"))
    for (row in seq_len(nrow(jobs))) {
      job <- jobs[row, ]
      is_new_matrix <- row == 1 || job$matrix != jobs$matrix[row - 1]
      if (is_new_matrix) input <- read_input(file.path(input_folder, job$matrix))
      parameters <- jsonlite::fromJSON(job$parameters)
      outcome <- supervise(
        function() call_adapter(job, input, parameters), job$time_limit_seconds, job$memory_limit_mb
      )
      write_outcome(outcome, file.path(output_folder, job$job_id))
    }
  }

  # Otherwise every forked job would collect the garbage that loading left.
  gc()
  # The entry point ends the runner when its caller has no more work.
  stopifnot("Cannot write to the output folder." = file.create(file.path(output_folder, "warm")))
  run_jobs(file.path(input_folder, "jobs.csv"))
  number <- 2L
  repeat {
    path <- file.path(input_folder, sprintf("jobs-%d.csv", number))
    while (!file.exists(path)) Sys.sleep(0.02)
    run_jobs(path)
    number <- number + 1L
  }
})
