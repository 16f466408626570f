startup_seconds: 0.5
methods:
  - id: random
    label: Random
    summary: Uniform p-values that ignore the counts; what chance alone achieves.
    class: baseline
    implementation: original
    has_fold_change: false
    stochastic: true
    cost: {fixed: 0.01, per_1000_features: 0.005}
