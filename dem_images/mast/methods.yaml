startup_seconds: 0.8
methods:
  - id: mast
    label: MAST
    summary: A hurdle model of detection and expression, on log CPM with a prior count.
    class: single-cell
    implementation: independent
    citation: &mast "Finak G, McDavid A, Yajima M, et al. Genome Biol 2015; 16: 278."
    packages: [edgeR]
    normalisation: TMM factors
    parameters: {transform: prior_count}
    paper: true
    defect: The prior count lifts every zero above the hurdle, so the test spends a degree of freedom on nothing.
    successor: mast-fixed
    cost: {fixed: 0.1, per_1000_features: 0.04}
  - id: mast-fixed
    label: MAST (fixed)
    summary: The hurdle model on log2(CPM + 1), which keeps the zeros at zero.
    class: single-cell
    implementation: independent
    citation: *mast
    packages: [edgeR]
    normalisation: TMM factors
    parameters: {transform: plus_one}
    cost: {fixed: 0.1, per_1000_features: 0.04}
