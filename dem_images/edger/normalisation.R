# Given library sizes are used as they are. TMM factors from the back-splice counts would scale them back
# to those counts, and so hide the global change in circular RNA that the user wants to keep.
normalised_counts <- function(counts, samples, method) {
  if (!is.null(samples$library_size)) return(DGEList(counts, lib.size = as.numeric(samples$library_size)))
  if (method == "given") not_applicable("The sample sheet gives no library sizes.")
  if (any(colSums(counts) == 0)) stop("A sample has no counts, so it cannot be normalised.")
  calcNormFactors(DGEList(counts), method = method)
}
