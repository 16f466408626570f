startup_seconds: 0.5
methods:
  - id: circmeta-dt
    label: circMeta-DT
    summary: A z-test of two Poisson means, on counts scaled to the smallest library.
    class: bulk
    implementation: independent
    citation: &circmeta "Chen L, Wang F, Bruggeman EC, et al. Bioinformatics 2020; 36: 539-45."
    normalisation: total back-spliced reads
    parameters: {square_root: false}
    paper: true
    cost: {fixed: 0.01, per_1000_features: 0.005}
  - id: circmeta-lc
    label: circMeta-LC
    summary: The Poisson z-test on the square roots of the means, meant for low counts.
    class: bulk
    implementation: independent
    citation: *circmeta
    normalisation: total back-spliced reads
    parameters: {square_root: true}
    paper: true
    cost: {fixed: 0.01, per_1000_features: 0.005}
