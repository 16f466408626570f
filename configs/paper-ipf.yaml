# One cell of paper.yaml, small enough for a laptop; docs/validation/paper.md reports on it.
# Run into the same folder, paper.yaml reuses its results.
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
samples_per_group: [5]
replicates: 10
methods: [paper]
published_definitions: true
