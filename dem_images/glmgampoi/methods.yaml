startup_seconds: 15
methods:
  - id: glmgampoi
    label: glmGamPoi
    summary: DESeq2 with glmGamPoi as its engine, which gives a quasi-likelihood F test.
    class: single-cell
    shortlist: true
    reserve_for: circdem-eb
    citation: "Ahlmann-Eltze C, Huber W. Bioinformatics 2021; 36: 5701-2."
    packages: [glmGamPoi, DESeq2]
    normalisation: size factors from the non-zero counts
    supports: [covariates, paired, library_sizes, contrasts]
    paper: true
    cost: {fixed: 1.5, per_1000_features: 1.5}
