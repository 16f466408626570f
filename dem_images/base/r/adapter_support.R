# Functions that every adapter may call.

# Pairing and covariates come first, so that the tested coefficient, "conditionB", is the last.
design_formula <- function(samples, with_condition = TRUE) {
  adjusted_for <- grep("^(subject|covariate_[0-9]+)$", names(samples), value = TRUE)
  terms <- c(adjusted_for, if (with_condition) "condition")
  stats::reformulate(if (length(terms) > 0) terms else "1")
}

design_matrix <- function(samples) {
  stats::model.matrix(design_formula(samples), samples)
}

# Returns the same model with the contrast's columns as its last coefficients. Without those columns,
# it is the model of the null hypothesis.
with_contrast_last <- function(design, contrast) {
  tested <- seq_len(ncol(contrast))
  pivots <- qr(t(contrast), LAPACK = TRUE)$pivot[tested]
  change_of_basis <- rbind(diag(ncol(design))[-pivots, , drop = FALSE], t(contrast))
  structure(design %*% solve(change_of_basis), dimnames = dimnames(design))
}

result_table <- function(feature_id, pvalue, padj = stats::p.adjust(pvalue, "BH"), log2fc = NA_real_, ...) {
  data.frame(
    feature_id = as.character(feature_id), pvalue = as.numeric(pvalue),
    padj = as.numeric(padj), log2fc = as.numeric(log2fc), ...
  )
}

not_applicable <- function(reason) {
  stop(errorCondition(reason, class = "not_applicable"))
}
