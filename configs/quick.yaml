# A first look. The counts are synthetic, and five simulations settle little.
seed: 1
sources:
  - name: synthetic-example
    counts: example/counts.csv.gz
    samples: example/samples.csv
simulators: [thinning, negbin, spsimseq]
samples_per_group: [5]
replicates: 5
skip_unavailable: true  # without a container engine, only circdem-eb runs
methods: [circdem-eb, deseq2-wat, edger-dt, edger-qft, voom-dt, voom-qn, circmeta-lc, random]
