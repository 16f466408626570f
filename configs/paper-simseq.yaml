# The cell of paper.yaml that tests its claims on SimSeq; docs/validation/paper.md reports on it.
seed: 1
sources:
  # Iparraguirre et al. 2020, quantified with CIRIquant in the repository below.
  - name: MS
    counts:
      url: https://raw.githubusercontent.com/G-Molano-LA/circrna-workflow/2be5e61e0eea5395758819c41f39ff9cac279fa0/results/quantification/circular_count_matrix.csv
      sha256: 17b243877f97215bcd0bee1145a1e8fd30296c2e425b28748360e4fde3494561
    samples:
      url: https://raw.githubusercontent.com/G-Molano-LA/circrna-workflow/2be5e61e0eea5395758819c41f39ff9cac279fa0/results/quantification/library_info.csv
      sha256: af3a0edd0ee6eccb37be477ab99c934ca90b956fab3aa88166943f615fb8acca
simulators: [simseq]
simulation:
  simseq_form: published
samples_per_group: [5]
replicates: 10
# The paper's pipelines but Monocle and ROTS, which cost more than the other 36 together.
methods: [
  circmeta-dt, circmeta-lc, deseq2-wat, deseq2-lrt, deseq2-bp, deseq2-zi, deseq2-lc, deseq2-sc, deseq2-zw,
  desingle, edger-dt, edger-rbst, edger-50df, edger-edf, edger-twsp, edger-qft, edger-zw, glmgampoi, voom-dt,
  voom-rbst, voom-qn, voom-sp, voom-lf, voom-zw, lncdiff, mast, metagenomeseq, nbid-dt, nbid-sc, noiseqbio,
  poissonseq, samseq, limma-vst, seurat-bim, seurat-wlx, wilcoxon
]
published_definitions: true
