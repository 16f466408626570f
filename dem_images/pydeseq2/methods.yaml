base: python
startup_seconds: 3
methods:
  - id: pydeseq2
    label: PyDESeq2
    summary: DESeq2's negative binomial model and Wald test, as rewritten in Python.
    class: bulk
    implementation: upstream
    citation: "Muzellec B, Teleńczuk M, Cabeli V, et al. Bioinformatics 2023; 39: btad547."
    packages: [PyDESeq2]
    normalisation: median-of-ratios size factors
    supports: [covariates, paired, contrasts]
    tests: [contrast, slope, interaction]
    cost: {fixed: 0.1, per_1000_features: 2.1}
