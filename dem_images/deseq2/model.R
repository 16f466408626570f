# Gives DESeq2 a model matrix, with the results that it has for the same model as a formula.

# Every accessor first converts its object from the formats of older releases. No object here is old, and
# the conversions take almost half of the time of a small fit.
for (class in c("DESeqDataSet", "CompressedGRangesList", "DFrame")) {
  setMethod("updateObject", class, function(object, ..., verbose = FALSE) object)
}

# DESeq2 spares some features its cut-off on Cook's distance, but only under a formula of two plain groups.
data_for <- function(counts, design) {
  last <- unname(design[, ncol(design)])
  two_groups <- ncol(design) == 2 && all(last %in% 0:1)
  columns <- data.frame(group = factor(last), row.names = colnames(counts))
  DESeqDataSetFromMatrix(counts, columns, if (two_groups) ~group else design)
}

last_coefficient <- function(design) diag(ncol(design))[, ncol(design), drop = FALSE]

null_design <- function(design, contrast) {
  with_contrast_last(design, contrast)[, seq_len(ncol(design) - ncol(contrast)), drop = FALSE]
}

# Given library sizes are used as they are, with nothing estimated from the back-splice counts.
given_size_factors <- function(samples) samples$library_size / exp(mean(log(samples$library_size)))
