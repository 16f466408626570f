base: python
startup_seconds: 1
methods:
  - id: circdem-eb
    label: circdem-EB
    summary: Bayes factors from priors learnt on the matrix, calibrated by permuting the labels.
    class: bulk
    shortlist: true
    implementation: original
    supports: [covariates, paired, library_sizes, contrasts]
    tests: [contrast, any_difference, slope, interaction]
    packages: [numpy, scipy]
    normalisation: precision-weighted totals of the circRNAs that appear unchanged
    adjustment: Permutation FDR of the Bayes factors, pooled over features
    cost: {fixed: 0.1, per_1000_features: 0.12}
  - id: circdem-eb-ratio
    label: circdem-EB ratio
    summary: circdem-EB with the linear count as exposure. It tests a ratio relative to the sample's other circles.
    class: bulk
    shortlist: true
    implementation: original
    measure: ratio
    layers: [linear]
    supports: [covariates, paired, contrasts]
    tests: [contrast, any_difference, slope, interaction]
    packages: [numpy, scipy]
    normalisation: each sample's overall ratio among the circRNAs that appear unchanged
    adjustment: Permutation FDR of the Bayes factors, pooled over features
    cost: {fixed: 0.1, per_1000_features: 0.12}
