debian: trixie
startup_seconds: 1
methods:
  - id: edger4-qlf
    label: edgeR 4 QL
    summary: edgeR 4's quasi-likelihood F test, whose deviances are adjusted for small counts.
    class: bulk
    shortlist: true
    citation: "Chen Y, Lun ATL, Smyth GK. F1000Res 2016; 5: 1438."
    packages: [edgeR, statmod]
    normalisation: TMM factors
    parameters: {legacy: false, robust: true}
    supports: [covariates, paired, library_sizes, contrasts]
    standard: true
    cost: {fixed: 0.07, per_1000_features: 0.3}
