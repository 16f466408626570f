# Returns a ratio test as a model of counts (Chen et al., F1000Res 2017; 6: 2055): the circular columns
# beside the linear ones, with a free term for each sample, so that `design` acts on the log odds.
# Where the linear count is unknown both counts are left at 0, which that free term absorbs.
paired_columns <- function(counts, linear, design, contrast) {
  known <- !is.na(linear)
  if (!any(known)) not_applicable("No feature has a known linear count.")
  both <- cbind(counts * known, replace(linear, !known, 0))[rowSums(known) > 0, , drop = FALSE]
  colnames(both) <- paste0(rep(c("circular_", "linear_"), each = ncol(counts)), colnames(counts))
  sample_terms <- structure(diag(ncol(counts)), dimnames = list(NULL, colnames(counts)))
  list(
    counts = both,
    design = cbind(rbind(sample_terms, sample_terms), rbind(design, 0 * design)),
    contrast = rbind(matrix(0, ncol(counts), ncol(contrast)), contrast)
  )
}
