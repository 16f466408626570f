seed: 7
sources:
  - name: example
    counts: ../../configs/example/counts.csv.gz
    samples: ../../configs/example/samples.csv
simulators: [thinning, negbin, spsimseq, simseq]
samples_per_group: [3, 4v6]
replicates: 1
# A ready image, so that no edit to a bundled image changes the jobs' keys.
tools: [pinned-tool]
methods: [pinned]
