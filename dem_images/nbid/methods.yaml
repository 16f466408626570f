startup_seconds: 6
methods:
  - id: nbid-dt
    label: NBID-DT
    summary: A negative binomial likelihood-ratio test with a dispersion per group, offset by library size.
    class: single-cell
    implementation: independent
    citation: &nbid "Chen W, Li Y, Easton J, et al. Genome Biol 2018; 19: 70."
    packages: [nloptr]
    normalisation: total back-spliced reads
    parameters: {exposure: library_size}
    paper: true
    cost: {fixed: 0.05, per_1000_features: 0.7}
  - id: nbid-sc
    label: NBID-SC
    summary: The NBID test offset by pooled size factors, with the groups as clusters.
    class: single-cell
    implementation: independent
    citation: *nbid
    packages: [nloptr, scuttle]
    normalisation: pooled size factors
    parameters: {exposure: pooled_size_factors}
    paper: true
    cost: {fixed: 0.1, per_1000_features: 0.7}
