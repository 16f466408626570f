startup_seconds: 1
methods:
  - id: samseq
    label: SAMseq
    summary: Wilcoxon statistic averaged over counts resampled to equal depth, against label permutations.
    class: bulk
    implementation: upstream
    citation: "Li J, Tibshirani R. Stat Methods Med Res 2013; 22: 519-36."
    packages: [samr]
    normalisation: resampling to equal depth
    adjustment: Permutation FDR
    stochastic: true
    paper: true
    cost: {fixed: 0.1, per_1000_features: 0.4}
