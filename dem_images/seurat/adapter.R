# Seurat takes its rank-sum test from limma where that is installed.
invisible(suppressPackageStartupMessages(lapply(c("Seurat", "limma"), loadNamespace)))

run_method <- function(counts, samples, parameters, weights) {
  cells <- SeuratObject::CreateSeuratObject(counts)
  cells <- SeuratObject::SetIdent(cells, value = samples$condition)
  if (parameters$normalise) {
    cells <- Seurat::NormalizeData(
      cells,
      normalization.method = "LogNormalize", scale.factor = 1e4, verbose = FALSE
    )
  }
  markers <- Seurat::FindMarkers(
    cells,
    ident.1 = "B", ident.2 = "A", test.use = parameters$test,
    logfc.threshold = parameters$min_log2fc, min.pct = parameters$min_detected_share
  )
  if (nrow(markers) == 0) stop("No feature passes Seurat's filters on detection and fold change.")
  padj <- switch(parameters$adjustment,
    bonferroni = markers$p_val_adj,
    BH = stats::p.adjust(markers$p_val, "BH")
  )
  result_table(rownames(markers), markers$p_val, padj, markers$avg_log2FC)
}
