startup_seconds: 0.5
methods:
  - id: zinbwave-weights
    label: ZINB-WaVE weights
    summary: For each zero, the probability that it is a true count under a zero-inflated negative binomial.
    class: single-cell
    implementation: independent
    citation: "Risso D, Perraudeau F, Gribkova S, et al. Nat Commun 2018; 9: 284."
    produces: weights
    has_pvalues: false
    has_fold_change: false
    cost: {fixed: 0.15, per_1000_features: 0.45}
