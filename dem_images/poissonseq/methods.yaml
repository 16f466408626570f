startup_seconds: 0.5
methods:
  - id: poissonseq
    label: PoissonSeq
    summary: A Poisson score test on power-transformed counts, with p-values and FDR from permutations.
    class: bulk
    implementation: independent
    citation: "Li J, Witten DM, Johnstone IM, et al. Biostatistics 2012; 13: 523-38."
    normalisation: depths estimated from the features that fit a Poisson model
    # The package sets its own seed, whatever the caller's.
    parameters: {total_above: 2, mean_above: 0.1, permutations: 100, seed: 10}
    adjustment: Permutation FDR
    stochastic: true
    paper: true
    cost: {fixed: 0.15, per_1000_features: 0.1}
