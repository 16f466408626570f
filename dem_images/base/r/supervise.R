# Runs one function in a forked child, within limits of time and memory.

# Polls cost CPU time. The next is due when a limit could first be passed, if memory grew by 4 GB a second.
poll_seconds <- function(seconds_left, megabytes_left) {
  max(0.1, min(seconds_left, megabytes_left / 4000, 1))
}

# The child may end at any moment, and its files in /proc with it.
read_proc <- function(pid, file) {
  tryCatch(suppressWarnings(readLines(file.path("/proc", pid, file))), error = function(e) character())
}

peak_memory_mb <- function(pid) {
  line <- grep("^VmHWM:", read_proc(pid, "status"), value = TRUE)
  sum(as.numeric(gsub("[^0-9]", "", line))) / 1024
}

cpu_seconds <- function(pid) {
  fields <- unlist(strsplit(sub(".*\\) ", "", read_proc(pid, "stat")), " "))
  sum(as.numeric(fields[12:15]), na.rm = TRUE) / 100
}

attempt <- function(work) {
  outcome <- tryCatch(
    list(status = "ok", table = work()),
    not_applicable = function(e) list(status = "not_applicable", message = conditionMessage(e)),
    error = function(e) {
      exhausted <- grepl("cannot allocate|memory exhausted", conditionMessage(e))
      list(status = if (exhausted) "out_of_memory" else "error", message = conditionMessage(e))
    }
  )
  # A forked child's clocks start at zero.
  used <- sum(proc.time()[c("user.self", "sys.self", "user.child", "sys.child")])
  c(outcome, cpu_seconds = used, peak_memory_mb = peak_memory_mb("self"))
}

breach <- function(usage, elapsed, time_limit, memory_limit) {
  if (usage$peak_memory_mb > memory_limit) {
    list(status = "out_of_memory", message = sprintf("Used more than %g MB of memory.", memory_limit))
  } else if (elapsed > time_limit) {
    list(status = "timeout", message = sprintf("Ran for more than %g seconds.", time_limit))
  }
}

supervise <- function(work, time_limit, memory_limit) {
  # A child that crashed took the shared temporary folder with it.
  tempdir(check = TRUE)
  child <- parallel::mcparallel(attempt(work), mc.set.seed = FALSE, silent = TRUE)
  usage <- list(cpu_seconds = 0, peak_memory_mb = 0)
  elapsed <- 0
  repeat {
    before <- proc.time()[["elapsed"]]
    pause <- poll_seconds(time_limit - elapsed, memory_limit - usage$peak_memory_mb)
    answer <- suppressWarnings(parallel::mccollect(child, wait = FALSE, timeout = pause))
    if (!is.null(answer)) break
    # A long gap means that the machine was suspended, which is not the method's time.
    elapsed <- elapsed + min(proc.time()[["elapsed"]] - before, 5)
    usage <- Map(max, usage, list(cpu_seconds(child$pid), peak_memory_mb(child$pid)))
    failure <- breach(usage, elapsed, time_limit, memory_limit)
    if (!is.null(failure)) {
      tools::pskill(child$pid, tools::SIGKILL)
      suppressWarnings(parallel::mccollect(child, wait = FALSE, timeout = 5))
      return(c(failure, usage))
    }
  }
  if (is.list(answer[[1]])) return(answer[[1]])
  # If the whole container is being killed, this process dies here instead of blaming the method.
  Sys.sleep(1)
  c(list(status = "error", message = "The method's process crashed."), usage)
}
