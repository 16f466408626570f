startup_seconds: 0.8
methods:
  - id: wilcoxon
    label: Wilcoxon
    summary: Wilcoxon rank-sum test on raw counts, by the normal approximation.
    class: single-cell
    implementation: upstream
    citation: &wilcoxon "R Core Team. wilcox.test, in R's stats package."
    packages: [edgeR]
    normalisation: nothing (the raw counts are used)
    parameters: {normalise: false}
    paper: true
    defect: Tests the raw counts, so a difference in sequencing depth passes for one in expression.
    successor: wilcoxon-fixed
    cost: {fixed: 0.05, per_1000_features: 0.7}

  - id: wilcoxon-fixed
    label: Wilcoxon (fixed)
    summary: Wilcoxon rank-sum test on TMM-normalised CPM, by the normal approximation.
    class: single-cell
    shortlist: true
    reserve_for: circdem-eb
    implementation: upstream
    citation: *wilcoxon
    packages: [edgeR]
    normalisation: TMM factors
    parameters: {normalise: true}
    cost: {fixed: 0.05, per_1000_features: 0.7}
