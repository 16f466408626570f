startup_seconds: 10
methods:
  - id: limma-vst
    label: Limma-VST
    summary: limma's moderated t-test on sctransform's Pearson residuals.
    class: single-cell
    citation: &vst "Hafemeister C, Satija R. Genome Biol 2019; 20: 296."
    packages: [limma, sctransform, glmGamPoi]
    normalisation: nothing (the raw counts are used)
    parameters: {latent_variable: condition, fold_change: false}
    has_fold_change: false
    paper: true
    defect: It models the condition in place of sequencing depth, so the samples are not normalised.
    successor: limma-vst-fixed
    cost: {fixed: 1.5, per_1000_features: 1.2}

  - id: limma-vst-fixed
    label: Limma-VST (fixed)
    summary: limma's moderated t-test on sctransform's Pearson residuals, with sequencing depth removed.
    class: single-cell
    citation: *vst
    packages: [limma, sctransform, glmGamPoi, edgeR]
    normalisation: regression on total back-spliced reads
    parameters: {latent_variable: log_umi, fold_change: true}
    cost: {fixed: 1.5, per_1000_features: 1.2}
