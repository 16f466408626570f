base: python
startup_seconds: 1.5
methods:
  - id: debks
    label: DEBKS
    summary: >-
      Tests whether the ratio itself moves by more than 0.05, by the rMATS model. Not compared with the
      original program.
    class: bulk
    implementation: independent
    citation: "Liu Z, Ding H, She J, et al. Genomics Proteomics Bioinformatics 2022; 20: 549-56."
    packages: [SciPy]
    normalisation: each junction's linear reads
    parameters: {cutoff: 0.05}
    measure: ratio
    layers: [linear]
    cost: {fixed: 0.2, per_1000_features: 0.15}
