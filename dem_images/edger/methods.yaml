# edger-twsp takes no library sizes: they would replace the normalisation that defines it.
startup_seconds: 1
methods:
  - id: edger-dt
    label: edgeR-DT
    summary: edgeR's likelihood-ratio test with TMM factors and default dispersions.
    class: bulk
    citation: &edger "Robinson MD, McCarthy DJ, Smyth GK. Bioinformatics 2010; 26: 139-40."
    parameters: {normalisation: TMM, dispersion: standard, test: likelihood_ratio}
    supports: [covariates, paired, library_sizes]
    standard: true
    paper: true
    cost: {fixed: 0.12, per_1000_features: 0.3}

  - id: edger-rbst
    label: edgeR-RBST
    summary: edgeR's likelihood-ratio test with outlying counts weighted down.
    class: bulk
    citation: &robust "Zhou X, Lindsay H, Robinson MD. Nucleic Acids Res 2014; 42: e91."
    parameters: {normalisation: TMM, dispersion: observation_weights, prior_df: 10, test: likelihood_ratio}
    supports: [covariates, paired, library_sizes]
    paper: true
    cost: {fixed: 0.35, per_1000_features: 3.0}

  - id: edger-50df
    label: edgeR-50DF
    summary: edgeR-RBST with dispersions shrunk harder, by 50 prior degrees of freedom.
    class: bulk
    citation: *robust
    parameters: {normalisation: TMM, dispersion: observation_weights, prior_df: 50, test: likelihood_ratio}
    supports: [covariates, paired, library_sizes]
    paper: true
    cost: {fixed: 0.35, per_1000_features: 3.0}

  - id: edger-edf
    label: edgeR-EDF
    summary: edgeR's likelihood-ratio test with prior degrees of freedom estimated from the data.
    class: bulk
    citation: *edger
    parameters: {normalisation: TMM, dispersion: standard, test: likelihood_ratio}
    supports: [covariates, paired, library_sizes]
    paper: true
    defect: It omits the robust dispersion step, so its results are those of edger-dt.
    successor: edger-edf-fixed
    cost: {fixed: 0.12, per_1000_features: 0.3}

  - id: edger-edf-fixed
    label: edgeR-EDF (fixed)
    summary: edgeR-RBST with prior degrees of freedom estimated from the data.
    class: bulk
    citation: *robust
    parameters: {normalisation: TMM, dispersion: observation_weights, prior_df: estimated, test: likelihood_ratio}
    supports: [covariates, paired, library_sizes]
    cost: {fixed: 0.35, per_1000_features: 3.0}

  - id: edger-twsp
    label: edgeR-TWSP
    summary: edgeR-RBST with TMMwsp factors, which are meant for counts with many zeros.
    class: single-cell
    citation: *robust
    parameters: {normalisation: TMMwsp, dispersion: observation_weights, prior_df: 10, test: likelihood_ratio}
    supports: [covariates, paired]
    paper: true
    cost: {fixed: 0.35, per_1000_features: 3.0}

  - id: edger-qft
    label: edgeR-QFT
    summary: edgeR 3's quasi-likelihood F test with robust empirical Bayes shrinkage.
    class: bulk
    citation: "Chen Y, Lun ATL, Smyth GK. F1000Res 2016; 5: 1438."
    parameters: {normalisation: TMM, dispersion: robust_prior, test: quasi_likelihood}
    supports: [covariates, paired, library_sizes]
    standard: true
    paper: true
    cost: {fixed: 0.12, per_1000_features: 0.3}

  - id: edger-zw
    label: edgeR-ZW
    summary: edgeR's fit with ZINB-WaVE weights; the weights and the F test are independent implementations.
    class: single-cell
    citation: "Van den Berge K, Perraudeau F, Soneson C, et al. Genome Biol 2018; 19: 24."
    parameters: {normalisation: TMM, dispersion: standard, test: weighted_f}
    implementation: independent
    weights: zinbwave-weights
    paper: true
    cost: {fixed: 0.12, per_1000_features: 0.3}

  - id: edger-libsize
    label: edgeR-LibSize
    summary: edgeR's likelihood-ratio test on the sample sheet's library sizes, as in CIRIquant and CIRI3.
    class: bulk
    citation: "Zhang J, Chen S, Yang J, et al. Nat Commun 2020; 11: 90."
    parameters: {normalisation: given, dispersion: standard, test: likelihood_ratio}
    supports: [covariates, paired, library_sizes]
    needs_library_sizes: true
    cost: {fixed: 0.12, per_1000_features: 0.3}
