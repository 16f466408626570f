# The design of Buratin, Bortoluzzi & Gaffo (2023) on the two of its five studies that are public.
# It takes about 70 CPU hours: see 'circdem benchmark --dry-run' and docs/validation/paper.md.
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
  # Iparraguirre et al. 2020, quantified with CIRIquant in the repository below.
  - name: MS
    counts:
      url: https://raw.githubusercontent.com/G-Molano-LA/circrna-workflow/2be5e61e0eea5395758819c41f39ff9cac279fa0/results/quantification/circular_count_matrix.csv
      sha256: 17b243877f97215bcd0bee1145a1e8fd30296c2e425b28748360e4fde3494561
    samples:
      url: https://raw.githubusercontent.com/G-Molano-LA/circrna-workflow/2be5e61e0eea5395758819c41f39ff9cac279fa0/results/quantification/library_info.csv
      sha256: af3a0edd0ee6eccb37be477ab99c934ca90b956fab3aa88166943f615fb8acca
    simulators: [spsimseq, simseq]
simulators: [spsimseq]
simulation:
  simseq_form: published
samples_per_group: [3, 5, 10]
replicates: 30
methods: [paper]
published_definitions: true
