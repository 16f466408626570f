# An independent implementation of the F test of Van den Berge et al., Genome Biol 2018; 19: 24.
# A down-weighted zero is only part of an observation, so it gives only part of a degree of freedom.
weighted_f_test <- function(fit, weights) {
  table <- glmLRT(fit)$table
  residual_df <- rowSums(weights) - ncol(fit$design)
  # The prior speaks only of the variance beyond Poisson, taken here for a typical count.
  excess <- stats::median(fit$dispersion) * stats::median(fit$fitted.values)
  total_df <- residual_df + fit$prior.df * (1 + 1 / excess)^2
  total_df[residual_df <= 0] <- NA
  table$PValue <- stats::pf(table$LR, df1 = 1, df2 = total_df, lower.tail = FALSE)
  table
}
