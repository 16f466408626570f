"""Part of the contract test's matrix, with every optional column."""

from containers.conformance import synthetic_matrix

# Four pairs; the conditions run B A B B A B A B A B.
SAMPLES = (
    synthetic_matrix()
    .samples.iloc[[0, 1, 3, 4, 5, 6, 7, 8]]
    .assign(
        subject=["L1", "L2", "L3", "L1", "L2", "L4", "L4", "L3"],
        covariate_1=[0.3, -1.2, 0.8, 1.9, -0.4, 0.1, -0.9, 0.6],
        covariate_2=["L1", "L1", "L2", "L2", "L1", "L2", "L2", "L1"],
    )
)
COUNTS = synthetic_matrix().counts[SAMPLES.index].iloc[::2]
