circdem methods check tweedie --tools my-tools
circdem analyse --counts counts.csv --samples samples.csv --method tweedie --tools my-tools --outdir out
