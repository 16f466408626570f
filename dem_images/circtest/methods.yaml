base: python
startup_seconds: 1.5
methods:
  - id: circtest
    label: CircTest
    summary: Tests the ratio itself, by a beta-binomial likelihood ratio for each junction on its own.
    class: bulk
    shortlist: true
    implementation: independent
    citation: "Cheng J, Metge F, Dieterich C. Bioinformatics 2016; 32: 1094-6."
    packages: [SciPy]
    normalisation: each junction's linear reads
    measure: ratio
    layers: [linear]
    supports: [contrasts]
    tests: [contrast, any_difference]
    groups_only: true
    standard: true
    cost: {fixed: 0.25, per_1000_features: 0.4}
