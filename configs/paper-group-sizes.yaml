# The cells of paper.yaml that test its claims on group size; docs/validation/paper.md reports on them.
seed: 1
sources:
  # Nance et al. 2014, quantified with CirComPara2 by the paper's authors.
  - name: IPF
    counts:
      url: https://raw.githubusercontent.com/egaffo/CircModel/b204eeb048696739f5f97cbb3d8f1f6528f9f73d/data/IPF_ccp2.csv
      sha256: 06d77ba866d0e212354db3fa8098dca83bab8ff59b45744dfe552af6b4fb78ca
    groups:
      normal: [SRR1297303, SRR1297304, SRR1297305, SRR1297306, SRR1297307, SRR1297308, SRR1297309]
      IPF: [SRR1297310, SRR1297311, SRR1297312, SRR1297313, SRR1297314, SRR1297315, SRR1297316, SRR1297317]
simulators: [spsimseq]
samples_per_group: [3, 5, 10]
replicates: 10
# The paper's pipelines but Monocle and ROTS, which cost more than the other 36 together.
methods: [
  circmeta-dt, circmeta-lc, deseq2-wat, deseq2-lrt, deseq2-bp, deseq2-zi, deseq2-lc, deseq2-sc, deseq2-zw,
  desingle, edger-dt, edger-rbst, edger-50df, edger-edf, edger-twsp, edger-qft, edger-zw, glmgampoi, voom-dt,
  voom-rbst, voom-qn, voom-sp, voom-lf, voom-zw, lncdiff, mast, metagenomeseq, nbid-dt, nbid-sc, noiseqbio,
  poissonseq, samseq, limma-vst, seurat-bim, seurat-wlx, wilcoxon
]
published_definitions: true
