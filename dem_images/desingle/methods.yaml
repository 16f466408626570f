startup_seconds: 0.5
methods:
  - id: desingle
    label: DEsingle
    summary: Tests whether the two groups share one zero-inflated negative binomial distribution.
    class: single-cell
    implementation: independent
    citation: "Miao Z, Deng K, Wang X, et al. Bioinformatics 2018; 34: 3223-4."
    normalisation: size factors from the non-zero counts
    paper: true
    cost: {fixed: 0.05, per_1000_features: 0.1}
