# deseq2-lc and deseq2-sc take no library sizes: they would replace the size factors that define them.
# The published low-count pipelines also set useT, which has no effect on a likelihood-ratio test.
startup_seconds: 18
methods:
  - id: deseq2
    label: DESeq2
    summary: DESeq2 with all its defaults, which are the Wald test and independent filtering.
    class: bulk
    shortlist: true
    citation: &deseq2 "Love MI, Huber W, Anders S. Genome Biol 2014; 15: 550."
    packages: [DESeq2]
    normalisation: median-of-ratios size factors
    parameters: {size_factors: ratio, test: Wald, filter_alpha: 0.1}
    supports: [covariates, paired, library_sizes, contrasts]
    adjustment: &filtered Benjamini-Hochberg after independent filtering
    standard: true
    cost: {fixed: 1.5, per_1000_features: 1.5}

  - id: deseq2-wat
    label: DESeq2-WaT
    summary: DESeq2's Wald test with default size factors, without independent filtering.
    class: bulk
    citation: *deseq2
    packages: [DESeq2]
    normalisation: median-of-ratios size factors
    parameters: {size_factors: ratio, test: Wald}
    supports: [covariates, paired, library_sizes, contrasts]
    standard: true
    paper: true
    cost: {fixed: 1.5, per_1000_features: 1.5}

  - id: deseq2-lrt
    label: DESeq2-LRT
    summary: DESeq2's likelihood-ratio test with default size factors.
    class: bulk
    citation: *deseq2
    packages: [DESeq2]
    normalisation: median-of-ratios size factors
    parameters: {size_factors: ratio, test: LRT}
    supports: [covariates, paired, library_sizes, contrasts]
    paper: true
    cost: {fixed: 1.5, per_1000_features: 1.5}

  - id: deseq2-bp
    label: DESeq2-BP
    summary: DESeq2's Wald test on fold changes shrunk by a normal prior.
    class: bulk
    citation: *deseq2
    packages: [DESeq2]
    normalisation: median-of-ratios size factors
    parameters: {size_factors: ratio, test: Wald, beta_prior: true}
    supports: [covariates, paired, library_sizes]
    paper: true
    cost: {fixed: 1.5, per_1000_features: 3.0}

  - id: deseq2-zi
    label: DESeq2-ZI
    summary: DESeq2's likelihood-ratio test set for low counts, with size factors from the non-zero counts.
    class: single-cell
    citation: *deseq2
    packages: [DESeq2]
    normalisation: size factors from the non-zero counts
    parameters: {size_factors: poscounts, test: LRT, low_counts: true}
    supports: [covariates, paired, library_sizes, contrasts]
    paper: true
    cost: {fixed: 1.5, per_1000_features: 1.5}

  - id: deseq2-lc
    label: DESeq2-LC
    summary: DESeq2-ZI with the shorth in place of the median in its size factors.
    class: single-cell
    citation: *deseq2
    packages: [DESeq2, genefilter]
    normalisation: size factors from the shorth of the non-zero counts' ratios
    parameters: {size_factors: shorth, test: LRT, low_counts: true}
    supports: [covariates, paired, contrasts]
    paper: true
    cost: {fixed: 1.5, per_1000_features: 1.5}

  - id: deseq2-sc
    label: DESeq2-SC
    summary: DESeq2-ZI with scran's pooled size factors.
    class: single-cell
    citation: *deseq2
    packages: [DESeq2, scuttle]
    normalisation: pooled size factors
    parameters: {size_factors: scran, test: LRT, low_counts: true}
    supports: [covariates, paired, contrasts]
    paper: true
    cost: {fixed: 1.5, per_1000_features: 1.5}

  - id: deseq2-zw
    label: DESeq2-ZW
    summary: DESeq2-ZI with ZINB-WaVE weights; only the weights are an independent implementation.
    class: single-cell
    citation: "Van den Berge K, Perraudeau F, Soneson C, et al. Genome Biol 2018; 19: 24."
    packages: [DESeq2]
    normalisation: size factors from the non-zero counts
    parameters: {size_factors: poscounts, test: LRT, low_counts: true}
    implementation: independent
    weights: zinbwave-weights
    paper: true
    cost: {fixed: 1.5, per_1000_features: 3.0}

  - id: deseq2-pair
    label: DESeq2-Pair
    summary: Tests the ratio itself, by DESeq2's Wald test on circular and linear columns with a term per sample.
    class: bulk
    shortlist: true
    citation: *deseq2
    packages: [DESeq2]
    normalisation: each junction's linear reads
    parameters: {size_factors: none, test: Wald, filter_alpha: 0.05}
    measure: ratio
    layers: [linear]
    supports: [covariates, paired, contrasts]
    adjustment: *filtered
    standard: true
    cost: {fixed: 1.5, per_1000_features: 1.5}
