"""Real samples, split at random and binomially thinned (Gerard 2020)."""

import numpy as np

from circdem.core.study import GroupSizes, Study
from circdem.simulators.base import RawMatrix, Simulator, group_layout
from circdem.simulators.spike_in import draw_log2fc


class Thinning(Simulator):
    """Keeps each read of a changed feature with probability ``2^-|log2fc|`` in the lower group."""

    version = 1
    settings_used = ("changed_share", "log2fc_range", "upward_share")

    @staticmethod
    def _size_problem(available: GroupSizes, sizes: GroupSizes) -> str | None:
        if sum(sizes) <= sum(available):
            return None
        return (
            f"Thinning {sizes[0]} against {sizes[1]} needs {sum(sizes)} real samples, "
            f"and the source has {sum(available)}."
        )

    @classmethod
    def caveat(cls, source: Study, sizes: GroupSizes) -> str | None:
        if not max(source.sizes) < sum(sizes) <= sum(source.sizes):
            return None
        *_, imbalance = _balanced_splits(source.sizes, sizes)[0]
        leak = " The samples do not divide evenly, so unchanged features keep a little real difference."
        return (
            f"Neither source group has {sum(sizes)} samples, so thinning used a balanced split: each "
            "simulated group mixes both real ones, whose differences act as extra variance."
            + (leak if imbalance else "")
        )

    def _fit(self, counts: np.ndarray) -> None:
        self._counts = counts

    def draw_raw(self, sizes: GroupSizes, changed_share: float, rng: np.random.Generator) -> RawMatrix:
        in_b = group_layout(sizes)
        columns = self._split(sizes, rng)
        counts = self._counts[:, columns]
        log2fc = draw_log2fc(len(counts), changed_share, self.settings, rng)
        for rows, lower_group in ((log2fc > 0, ~in_b), (log2fc < 0, in_b)):
            cells = np.ix_(rows, lower_group)
            counts[cells] = rng.binomial(counts[cells], 2 ** -np.abs(log2fc[rows, None]))
        return RawMatrix(counts, np.arange(len(counts)), log2fc, columns, in_b)

    def _split(self, sizes: GroupSizes, rng: np.random.Generator) -> np.ndarray:
        """Return the real samples of simulated A, then those of simulated B."""
        real_a, real_b = (rng.permutation(np.flatnonzero(group)) for group in (~self._in_b, self._in_b))
        larger = max(real_a, real_b, key=len)
        if len(larger) >= sum(sizes):
            return larger[: sum(sizes)]
        splits = _balanced_splits((len(real_a), len(real_b)), sizes)
        to_a, to_b, _ = splits[rng.integers(len(splits))]
        return np.concatenate(
            [
                real_a[:to_a],
                real_b[: sizes[0] - to_a],
                real_a[to_a : to_a + to_b],
                real_b[sizes[0] - to_a : sum(sizes) - to_a - to_b],
            ]
        )


def _balanced_splits(available: GroupSizes, sizes: GroupSizes) -> list[tuple[int, int, int]]:
    """Return the best numbers of real A samples to put in simulated A and B, each with its imbalance.

    Best means first that the simulated groups are mixed alike (imbalance 0), since any imbalance is a real
    difference in features labelled unchanged, and then that the mixture is that of the source.
    """
    to_a, to_b = np.indices((sizes[0] + 1, sizes[1] + 1)).reshape(2, -1)
    taken = to_a + to_b
    imbalance = np.abs(to_a * sizes[1] - to_b * sizes[0])
    best = (taken <= available[0]) & (sum(sizes) - taken <= available[1])
    for distance in (imbalance, np.abs(taken * sum(available) - available[0] * sum(sizes))):
        best &= distance == distance[best].min()
    return list(zip(to_a[best].tolist(), to_b[best].tolist(), imbalance[best].tolist(), strict=True))
