startup_seconds: 2
methods:
  - id: metagenomeseq
    label: metagenomeSeq
    summary: Zero-inflated log-normal model of counts normalised by cumulative sum scaling.
    class: single-cell
    implementation: upstream
    citation: "Paulson JN, Stine OC, Bravo HC, et al. Nat Methods 2013; 10: 1200-2."
    packages: [metagenomeSeq]
    normalisation: cumulative sum scaling
    paper: true
    cost: {fixed: 0.5, per_1000_features: 3.2}
