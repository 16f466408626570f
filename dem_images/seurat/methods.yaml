startup_seconds: 5
methods:
  - id: seurat-bim
    label: Seurat-BIM
    summary: Likelihood-ratio test of a point mass at zero plus a normal distribution, on raw counts.
    class: single-cell
    implementation: upstream
    citation: &seurat "Hao Y, Hao S, Andersen-Nissen E, et al. Cell 2021; 184: 3573-87."
    packages: [Seurat]
    normalisation: nothing (the raw counts are used)
    parameters:
      {test: bimod, normalise: false, min_log2fc: 0.25, min_detected_share: 0.1, adjustment: bonferroni}
    adjustment: Bonferroni
    paper: true
    defect: &raw-counts >-
      Tests counts that are not normalised, leaves circRNAs with small fold changes untested, and adjusts by
      Bonferroni.
    successor: seurat-bim-fixed
    cost: {fixed: 0.3, per_1000_features: 0.5}

  - id: seurat-wlx
    label: Seurat-WLX
    summary: Seurat's Wilcoxon rank-sum test on raw counts.
    class: single-cell
    implementation: upstream
    citation: *seurat
    packages: [Seurat, limma]
    normalisation: nothing (the raw counts are used)
    parameters:
      {test: wilcox, normalise: false, min_log2fc: 0.25, min_detected_share: 0.1, adjustment: bonferroni}
    adjustment: Bonferroni
    paper: true
    defect: *raw-counts
    successor: seurat-wlx-fixed
    cost: {fixed: 0.3, per_1000_features: 0.5}

  - id: seurat-bim-fixed
    label: Seurat-BIM (fixed)
    summary: Likelihood-ratio test of a point mass at zero plus a normal distribution, on log-normalised counts.
    class: single-cell
    implementation: upstream
    citation: *seurat
    packages: [Seurat]
    normalisation: total back-spliced reads
    parameters: {test: bimod, normalise: true, min_log2fc: 0, min_detected_share: 0, adjustment: BH}
    cost: {fixed: 0.45, per_1000_features: 0.6}

  - id: seurat-wlx-fixed
    label: Seurat-WLX (fixed)
    summary: Seurat's Wilcoxon rank-sum test on log-normalised counts.
    class: single-cell
    implementation: upstream
    citation: *seurat
    packages: [Seurat, limma]
    normalisation: total back-spliced reads
    parameters: {test: wilcox, normalise: true, min_log2fc: 0, min_detected_share: 0, adjustment: BH}
    cost: {fixed: 0.45, per_1000_features: 0.6}
