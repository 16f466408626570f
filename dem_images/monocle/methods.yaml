startup_seconds: 3.5
methods:
  - id: monocle
    label: Monocle
    summary: Likelihood-ratio test between negative binomial models, fitted to rounded, depth-scaled counts.
    class: single-cell
    implementation: upstream
    citation: "Trapnell C, Cacchiarelli D, Grimsby J, et al. Nat Biotechnol 2014; 32: 381-6."
    packages: [monocle, VGAM, edgeR]
    normalisation: total back-spliced reads
    paper: true
    default: false
    cost: {fixed: 0.3, per_1000_features: 32}
