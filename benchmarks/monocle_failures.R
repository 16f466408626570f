# Monocle's dispersion fit on each matrix in /in, with nothing of circdem's adapter.
# The package needs no repair on R 4.2 if the matrix is sparse.
suppressPackageStartupMessages(library(monocle))
options(lifecycle_verbosity = "quiet", width = 200)

problem_of <- function(expression) {
  tryCatch(
    {
      suppressWarnings(suppressMessages(expression))
      "none"
    },
    error = function(e) substr(conditionMessage(e), 1, 50)
  )
}

diagnose <- function(path) {
  counts <- as.matrix(utils::read.csv(path, row.names = 1))
  features <- data.frame(gene_short_name = rownames(counts), row.names = rownames(counts))
  samples <- data.frame(name = colnames(counts), row.names = colnames(counts))
  cells <- newCellDataSet(
    Matrix::Matrix(counts, sparse = TRUE),
    phenoData = Biobase::AnnotatedDataFrame(samples),
    featureData = Biobase::AnnotatedDataFrame(features),
    lowerDetectionLimit = 0.1, expressionFamily = VGAM::negbinomial()
  )
  cells <- estimateSizeFactors(cells)
  moments <- monocle:::disp_calc_helper_NB(cells, cells@expressionFamily, 1)
  # The first step of the package's own fit of dispersion = a + b / mean.
  fitted <- moments[moments$disp > 1e-6 * (1e-6 + 1 / moments$mu), ]
  trend <- suppressWarnings(glm(disp ~ I(1 / mu), Gamma("identity"), fitted, start = c(1e-6, 1)))
  data.frame(
    matrix = sub("[.]csv$", "", basename(path)),
    error = problem_of(estimateDispersions(cells)),
    a = round(coef(trend)[[1]], 3),
    b = round(coef(trend)[[2]], 3),
    share_without_overdispersion = round(mean(moments$disp == 0), 2)
  )
}

print(do.call(rbind, lapply(list.files("/in", "[.]csv$", full.names = TRUE), diagnose)), right = FALSE)
