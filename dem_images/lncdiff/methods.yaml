startup_seconds: 0.8
methods:
  - id: lncdiff
    label: lncDIFF
    summary: A zero-inflated exponential test on TMM-normalised CPM, which compares only the non-zero values.
    class: bulk
    implementation: independent
    citation: "Li Q, Yu X, Chaudhary R, et al. BMC Genomics 2019; 20: 539."
    packages: [edgeR]
    normalisation: TMM factors
    paper: true
    cost: {fixed: 0.03, per_1000_features: 0.02}
