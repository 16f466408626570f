# voom-qn takes no library sizes: quantile normalisation would undo them.
startup_seconds: 1
methods:
  - id: voom-dt
    label: Voom-DT
    summary: limma's moderated t-test with voom's precision weights and TMM factors.
    class: bulk
    shortlist: true
    citation: &voom "Law CW, Chen Y, Shi W, et al. Genome Biol 2014; 15: R29."
    packages: [limma, edgeR]
    normalisation: TMM factors
    parameters: {normalisation: TMM, fit: precision_weights, robust: false}
    supports: [covariates, paired, library_sizes, contrasts]
    standard: true
    paper: true
    cost: {fixed: 0.05, per_1000_features: 0.2}

  - id: voom-rbst
    label: Voom-RBST
    summary: Voom-DT with robust empirical Bayes shrinkage.
    class: bulk
    citation: *voom
    packages: [limma, edgeR, statmod]
    normalisation: TMM factors
    parameters: {normalisation: TMM, fit: precision_weights, robust: true}
    supports: [covariates, paired, library_sizes, contrasts]
    paper: true
    cost: {fixed: 0.05, per_1000_features: 0.2}

  - id: voom-qn
    label: Voom-QN
    summary: voom with quantile normalisation in place of TMM factors.
    class: bulk
    citation: *voom
    packages: [limma, edgeR]
    normalisation: quantile normalisation
    parameters: {normalisation: quantile, fit: precision_weights, robust: false}
    supports: [covariates, paired, contrasts]
    paper: true
    cost: {fixed: 0.05, per_1000_features: 0.2}

  - id: voom-sp
    label: Voom-SP
    summary: voom on plain library sizes, with robust empirical Bayes shrinkage.
    class: bulk
    citation: *voom
    packages: [limma, edgeR, statmod]
    normalisation: total back-spliced reads
    parameters: {normalisation: none, fit: precision_weights, robust: true}
    supports: [covariates, paired, library_sizes, contrasts]
    paper: true
    cost: {fixed: 0.05, per_1000_features: 0.2}

  - id: voom-lf
    label: Voom-LF
    summary: edgeR's voomLmFit, which weights samples and allows for degrees of freedom lost to zeros.
    class: single-cell
    citation: "Lun ATL, Smyth GK. Stat Appl Genet Mol Biol 2017; 16: 83-93."
    packages: [limma, edgeR]
    normalisation: total back-spliced reads
    parameters: {normalisation: none, fit: sample_weights, robust: false}
    supports: [covariates, paired, library_sizes, contrasts]
    paper: true
    cost: {fixed: 0.05, per_1000_features: 0.4}

  - id: voom-zw
    label: Voom-ZW
    summary: voom with ZINB-WaVE weights in its trend; only the weights are an independent implementation.
    class: single-cell
    citation: &weights "Van den Berge K, Perraudeau F, Soneson C, et al. Genome Biol 2018; 19: 24."
    packages: [limma, edgeR, statmod]
    normalisation: total back-spliced reads
    parameters: {normalisation: none, fit: precision_weights, robust: true}
    implementation: independent
    weights: zinbwave-weights
    paper: true
    defect: The ZINB-WaVE weights shape voom's trend but never reach the final fit.
    successor: voom-zw-fixed
    cost: {fixed: 0.05, per_1000_features: 0.2}

  - id: voom-zw-fixed
    label: Voom-ZW (fixed)
    summary: voom with ZINB-WaVE weights in the final fit too; the weights are an independent implementation.
    class: single-cell
    citation: *weights
    packages: [limma, edgeR, statmod]
    normalisation: total back-spliced reads
    parameters: {normalisation: none, fit: precision_and_zero_weights, robust: true}
    implementation: independent
    weights: zinbwave-weights
    cost: {fixed: 0.05, per_1000_features: 0.2}

  - id: limma-logratio
    label: limma-LogRatio
    summary: Tests the ratio itself, by limma's moderated t-test on its logarithm, with a variance trend.
    class: bulk
    shortlist: true
    citation: "Ritchie ME, Phipson B, Wu D, et al. Nucleic Acids Res 2015; 43: e47."
    packages: [limma]
    normalisation: each junction's linear reads
    parameters: {fit: log_ratios}
    measure: ratio
    layers: [linear]
    supports: [covariates, paired, contrasts]
    standard: true
    cost: {fixed: 0.15, per_1000_features: 0.05}
