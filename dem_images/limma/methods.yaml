# voom-qn takes no library sizes: quantile normalisation would undo them.
startup_seconds: 1
methods:
  - id: voom-dt
    label: Voom-DT
    summary: limma's moderated t-test with voom's precision weights and TMM factors.
    class: bulk
    citation: &voom "Law CW, Chen Y, Shi W, et al. Genome Biol 2014; 15: R29."
    parameters: {normalisation: TMM, fit: precision_weights, robust: false}
    supports: [covariates, paired, library_sizes]
    standard: true
    paper: true
    cost: {fixed: 0.05, per_1000_features: 0.2}

  - id: voom-rbst
    label: Voom-RBST
    summary: Voom-DT with robust empirical Bayes shrinkage.
    class: bulk
    citation: *voom
    parameters: {normalisation: TMM, fit: precision_weights, robust: true}
    supports: [covariates, paired, library_sizes]
    paper: true
    cost: {fixed: 0.05, per_1000_features: 0.2}

  - id: voom-qn
    label: Voom-QN
    summary: voom with quantile normalisation in place of TMM factors.
    class: bulk
    citation: *voom
    parameters: {normalisation: quantile, fit: precision_weights, robust: false}
    supports: [covariates, paired]
    paper: true
    cost: {fixed: 0.05, per_1000_features: 0.2}

  - id: voom-sp
    label: Voom-SP
    summary: voom on plain library sizes, with robust empirical Bayes shrinkage.
    class: bulk
    citation: *voom
    parameters: {normalisation: none, fit: precision_weights, robust: true}
    supports: [covariates, paired, library_sizes]
    paper: true
    cost: {fixed: 0.05, per_1000_features: 0.2}

  - id: voom-lf
    label: Voom-LF
    summary: edgeR's voomLmFit, which weights samples and allows for degrees of freedom lost to zeros.
    class: single-cell
    citation: "Lun ATL, Smyth GK. Stat Appl Genet Mol Biol 2017; 16: 83-93."
    parameters: {normalisation: none, fit: sample_weights, robust: false}
    supports: [covariates, paired, library_sizes]
    paper: true
    cost: {fixed: 0.05, per_1000_features: 0.4}

  - id: voom-zw
    label: Voom-ZW
    summary: voom with ZINB-WaVE weights in its trend; only the weights are an independent implementation.
    class: single-cell
    citation: &weights "Van den Berge K, Perraudeau F, Soneson C, et al. Genome Biol 2018; 19: 24."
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
    parameters: {normalisation: none, fit: precision_and_zero_weights, robust: true}
    implementation: independent
    weights: zinbwave-weights
    cost: {fixed: 0.05, per_1000_features: 0.2}
