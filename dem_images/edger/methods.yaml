# edger-twsp takes no library sizes: they would replace the normalisation that defines it.
startup_seconds: 1
methods:
  - id: edger-dt
    label: edgeR-DT
    summary: edgeR's likelihood-ratio test with TMM factors and default dispersions.
    class: bulk
    shortlist: true
    reserve_for: circdem-eb
    citation: &edger "Robinson MD, McCarthy DJ, Smyth GK. Bioinformatics 2010; 26: 139-40."
    packages: [edgeR]
    normalisation: TMM factors
    parameters: {normalisation: TMM, dispersion: standard, test: likelihood_ratio}
    supports: [covariates, paired, library_sizes, contrasts]
    standard: true
    paper: true
    cost: {fixed: 0.12, per_1000_features: 0.3}

  - id: edger-rbst
    label: edgeR-RBST
    summary: edgeR's likelihood-ratio test with outlying counts weighted down.
    class: bulk
    citation: &robust "Zhou X, Lindsay H, Robinson MD. Nucleic Acids Res 2014; 42: e91."
    packages: [edgeR]
    normalisation: TMM factors
    parameters: {normalisation: TMM, dispersion: observation_weights, prior_df: 10, test: likelihood_ratio}
    supports: [covariates, paired, library_sizes, contrasts]
    paper: true
    cost: {fixed: 0.35, per_1000_features: 3.0}

  - id: edger-50df
    label: edgeR-50DF
    summary: edgeR-RBST with dispersions shrunk harder, by 50 prior degrees of freedom.
    class: bulk
    citation: *robust
    packages: [edgeR]
    normalisation: TMM factors
    parameters: {normalisation: TMM, dispersion: observation_weights, prior_df: 50, test: likelihood_ratio}
    supports: [covariates, paired, library_sizes, contrasts]
    paper: true
    cost: {fixed: 0.35, per_1000_features: 3.0}

  - id: edger-edf
    label: edgeR-EDF
    summary: edgeR's likelihood-ratio test with prior degrees of freedom estimated from the data.
    class: bulk
    citation: *edger
    packages: [edgeR]
    normalisation: TMM factors
    parameters: {normalisation: TMM, dispersion: standard, test: likelihood_ratio}
    supports: [covariates, paired, library_sizes, contrasts]
    paper: true
    defect: It omits the robust dispersion step, so its results are those of edger-dt.
    successor: edger-edf-fixed
    cost: {fixed: 0.12, per_1000_features: 0.3}

  - id: edger-edf-fixed
    label: edgeR-EDF (fixed)
    summary: edgeR-RBST with prior degrees of freedom estimated from the data.
    class: bulk
    citation: *robust
    packages: [edgeR]
    normalisation: TMM factors
    parameters: {normalisation: TMM, dispersion: observation_weights, prior_df: estimated, test: likelihood_ratio}
    supports: [covariates, paired, library_sizes, contrasts]
    cost: {fixed: 0.35, per_1000_features: 3.0}

  - id: edger-twsp
    label: edgeR-TWSP
    summary: edgeR-RBST with TMMwsp factors, which are meant for counts with many zeros.
    class: single-cell
    citation: *robust
    packages: [edgeR]
    normalisation: TMMwsp factors
    parameters: {normalisation: TMMwsp, dispersion: observation_weights, prior_df: 10, test: likelihood_ratio}
    supports: [covariates, paired, contrasts]
    paper: true
    cost: {fixed: 0.35, per_1000_features: 3.0}

  - id: edger-qft
    label: edgeR-QFT
    summary: edgeR 3's quasi-likelihood F test with robust empirical Bayes shrinkage.
    class: bulk
    citation: "Chen Y, Lun ATL, Smyth GK. F1000Res 2016; 5: 1438."
    packages: [edgeR, statmod]
    normalisation: TMM factors
    parameters: {normalisation: TMM, dispersion: robust_prior, test: quasi_likelihood}
    supports: [covariates, paired, library_sizes, contrasts]
    standard: true
    paper: true
    cost: {fixed: 0.12, per_1000_features: 0.3}

  - id: edger-zw
    label: edgeR-ZW
    summary: edgeR's fit with ZINB-WaVE weights; the weights and the F test are independent implementations.
    class: single-cell
    citation: "Van den Berge K, Perraudeau F, Soneson C, et al. Genome Biol 2018; 19: 24."
    packages: [edgeR]
    normalisation: TMM factors
    parameters: {normalisation: TMM, dispersion: standard, test: weighted_f}
    implementation: independent
    weights: zinbwave-weights
    paper: true
    cost: {fixed: 0.12, per_1000_features: 0.3}

  - id: edger-libsize
    label: edgeR-LibSize
    summary: edgeR's likelihood-ratio test on the sample sheet's library sizes.
    class: bulk
    citation: *edger
    packages: [edgeR]
    normalisation: the given library sizes
    parameters: {normalisation: given, dispersion: standard, test: likelihood_ratio}
    supports: [covariates, paired, library_sizes, contrasts]
    needs_library_sizes: true
    cost: {fixed: 0.12, per_1000_features: 0.3}

  - id: edger-ciriquant
    label: edgeR-CIRIquant
    summary: The recipe of CIRIquant and CIRI3, edgeR's likelihood-ratio test normalised by a gene count matrix.
    class: bulk
    citation: "Zhang J, Chen S, Yang J, et al. Nat Commun 2020; 11: 90."
    packages: [edgeR, statmod]
    normalisation: the library sizes and TMM factors of the gene counts
    parameters: {normalisation: genes, dispersion: robust_prior, test: likelihood_ratio}
    layers: [genes]
    supports: [covariates, paired, contrasts]
    standard: true
    cost: {fixed: 0.4, per_1000_features: 0.3}

  - id: edger-pair-lrt
    label: edgeR-Pair-LRT
    summary: Tests the ratio itself, by edgeR's likelihood ratio on circular and linear columns with a term per sample.
    class: bulk
    citation: &pairs "Chen Y, Pal B, Visvader JE, et al. F1000Res 2017; 6: 2055."
    packages: [edgeR]
    normalisation: each junction's linear reads
    parameters: {normalisation: none, dispersion: no_trend, test: likelihood_ratio}
    measure: ratio
    layers: [linear]
    supports: [covariates, paired, contrasts]
    standard: true
    cost: {fixed: 1.0, per_1000_features: 0.5}

  - id: edger-pair-qlf
    label: edgeR-Pair-QLF
    summary: Tests the ratio itself, as edgeR-Pair-LRT does, but with the robust quasi-likelihood F test.
    class: bulk
    shortlist: true
    citation: *pairs
    packages: [edgeR, statmod]
    normalisation: each junction's linear reads
    parameters: {normalisation: none, dispersion: no_trend, test: quasi_likelihood}
    measure: ratio
    layers: [linear]
    supports: [covariates, paired, contrasts]
    standard: true
    cost: {fixed: 1.0, per_1000_features: 0.5}

  - id: edger-pair-tmm
    label: edgeR-Pair-TMM
    summary: Tests the ratio relative to the sample's other circles, by edgeR-Pair-LRT with TMM factors.
    class: bulk
    citation: *pairs
    packages: [edgeR]
    normalisation: each junction's linear reads, with TMM factors for circular and for linear reads
    parameters: {normalisation: TMM, dispersion: no_trend, test: likelihood_ratio}
    measure: ratio
    layers: [linear]
    supports: [covariates, paired, contrasts]
    cost: {fixed: 1.0, per_1000_features: 0.5}
