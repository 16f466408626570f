base: python
startup_seconds: 1
methods:
  - id: circdem-eb
    label: circdem-EB
    summary: Bayes factors from priors learnt on the matrix, calibrated by permuting the labels.
    class: bulk
    implementation: original
    supports: [library_sizes]
    adjustment: Permutation FDR of the Bayes factors, pooled over features
    cost: {fixed: 0.2, per_1000_features: 0.17}
