startup_seconds: 1
methods:
  - id: rots
    label: ROTS
    summary: A t-like statistic on TMM-normalised CPM, tuned so that its top list recurs in bootstrap samples.
    class: single-cell
    implementation: upstream
    citation: "Suomi T, Seyednasrollah F, Jaakkola MK, et al. PLoS Comput Biol 2017; 13: e1005562."
    packages: [ROTS, edgeR]
    normalisation: TMM factors
    adjustment: Permutation FDR
    stochastic: true
    paper: true
    default: false
    cost: {fixed: 1, per_1000_features: 28}
