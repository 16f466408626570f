startup_seconds: 1.5
methods:
  - id: noiseqbio
    label: NOISeqBIO
    summary: Empirical Bayes probability of change against resampled noise; gives a local FDR and no p-value.
    class: bulk
    implementation: upstream
    citation: "Tarazona S, Furió-Tarí P, Turrà D, et al. Nucleic Acids Res 2015; 43: e140."
    packages: [NOISeq]
    normalisation: TMM factors
    adjustment: Local FDR
    has_pvalues: false
    stochastic: true
    paper: true
    # Up to nine samples cost several times more: their noise comes from clusters of features.
    cost: {fixed: 0.4, per_1000_features: 1.5}
