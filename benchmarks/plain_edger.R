# What a user would write without circdem: edgeR 4's quasi-likelihood test, a table and two plots.
suppressPackageStartupMessages(library(edgeR))
samples <- read.csv("/in/samples.csv", row.names = 1)
counts <- as.matrix(read.csv("/in/counts.csv", row.names = 1))[, rownames(samples)]
design <- model.matrix(~condition, samples)

data <- normLibSizes(DGEList(counts[rowSums(counts > 0) >= 3, ]))
fit <- glmQLFit(data, design, legacy = FALSE, robust = TRUE)
table <- topTags(glmQLFTest(fit), n = Inf)$table
write.csv(table, "/out/results.csv")

colours <- ifelse(table$FDR <= 0.05, "red", "grey")
pdf("/out/volcano.pdf")
plot(table$logFC, -log10(table$PValue), col = colours)
pdf("/out/ma.pdf")
plot(table$logCPM, table$logFC, col = colours)
graphics.off()
