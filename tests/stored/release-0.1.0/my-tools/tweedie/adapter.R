library(statmod)

run_method <- function(counts, samples, parameters, weights) {
  in_b <- as.numeric(samples$condition == "B")
  depth <- colSums(counts) / mean(colSums(counts))
  family <- tweedie(var.power = parameters$variance_power, link.power = 0)
  z <- apply(counts, 1, function(y) glm.scoretest(glm(y ~ offset(log(depth)), family), in_b))
  means <- rowsum(t(counts) / depth, in_b) / tabulate(in_b + 1) + 0.5
  result_table(rownames(counts), pvalue = 2 * pnorm(-abs(z)), log2fc = log2(means[2, ] / means[1, ]))
}
