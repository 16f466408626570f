"""SimSeq (Benidt & Nettleton 2015), unpaired."""

import math

import numpy as np
import pandas as pd
from scipy.special import ndtr

from circdem.core.study import GroupSizes, Study
from circdem.errors import InputError
from circdem.simulators.base import RawMatrix, Simulator, group_layout
from circdem.simulators.local_fdr import local_fdr
from circdem.stats.chunks import row_chunks
from circdem.stats.tmm import tmm_factors


class SimSeq(Simulator):
    """A random split of one real group, the *host*, in which changed rows take counts from the other.

    Features are chosen to change in proportion to the evidence that they differ in the source.
    """

    version = 1
    settings_used = ("changed_share", "simseq_form")
    fit_may_refuse = True

    @staticmethod
    def _size_problem(available: GroupSizes, sizes: GroupSizes) -> str | None:
        if _a_can_host(available, sizes) or _a_can_host(available[::-1], sizes[::-1]):
            return None
        return (
            f"SimSeq at {sizes[0]} against {sizes[1]} needs {sum(sizes)} reference samples and "
            f"{sizes[1]} others, or {sizes[0]} and {sum(sizes)}. "
            f"The source has {available[0]} and {available[1]}."
        )

    @classmethod
    def caveat(cls, source: Study, sizes: GroupSizes) -> str | None:
        if _a_can_host(source.sizes, sizes) or cls._size_problem(source.sizes, sizes):
            return None
        return f"SimSeq split the samples of {source.group_names[1]!r}, because the reference has too few."

    def _fit(self, counts: np.ndarray) -> None:
        self._counts = counts
        published = self.settings.simseq_form == "published"
        # The published form leaves depth out, and its pseudo-count ranks zeros by their sample's factor.
        self._scales = tmm_factors(counts) * (1 if published else counts.sum(axis=0))
        pseudo_count = 1 if published else 0
        self.p_values = np.concatenate(
            [
                rank_sum_p_values((counts[chunk] + pseudo_count) / self._scales, self._in_b)
                for chunk in row_chunks(*counts.shape)
            ]
        )
        self.weights = 1 - local_fdr(self.p_values).rates

        wanted, eligible = self._changed_rows(self.settings.changed_share), np.count_nonzero(self.weights)
        if eligible < wanted:
            remedy = "Lower changed_share, or use" if eligible else "Use"
            raise InputError(
                f"simseq is to change {wanted} features, but only {eligible} show any sign of differing "
                f"between the source's groups. {remedy} thinning or negbin."
            )

    def _changed_rows(self, changed_share: float) -> int:
        return max(1, math.floor(changed_share * len(self._counts))) if changed_share > 0 else 0

    def draw_raw(self, sizes: GroupSizes, changed_share: float, rng: np.random.Generator) -> RawMatrix:
        eligible = np.flatnonzero(self.weights)
        # Ordering by exponential over weight is drawing by weight without replacement.
        arrival = rng.standard_exponential(len(eligible)) / self.weights[eligible]
        wanted = self._changed_rows(changed_share)
        changed = eligible[np.argpartition(arrival, wanted - 1)[:wanted]]

        in_b = group_layout(sizes)
        hosts, donors, receiving = np.flatnonzero(~self._in_b), np.flatnonzero(self._in_b), in_b
        if not _a_can_host((len(hosts), len(donors)), sizes):
            hosts, donors, receiving = donors, hosts, ~in_b
        hosts = rng.choice(hosts, len(in_b), replace=False)
        donors = rng.choice(donors, int(receiving.sum()), replace=False)

        log2fc = np.zeros(len(self._counts))
        log2fc[changed] = np.nan
        counts = self.transplant(changed, hosts, receiving, donors)
        return RawMatrix(counts, np.arange(len(counts)), log2fc, hosts, in_b)

    def transplant(
        self, changed: np.ndarray, hosts: np.ndarray, receiving: np.ndarray, donors: np.ndarray
    ) -> np.ndarray:
        """Return the `hosts` columns, with the `changed` rows of the `receiving` rescaled from `donors`."""
        counts = self._counts[:, hosts]
        donated = (
            self._counts[np.ix_(changed, donors)] / self._scales[donors] * self._scales[hosts[receiving]]
        )
        counts[np.ix_(changed, receiving)] = np.rint(donated)
        return counts


def _a_can_host(available: GroupSizes, sizes: GroupSizes) -> bool:
    return available[0] >= sum(sizes) and available[1] >= sizes[1]


def rank_sum_p_values(values: np.ndarray, in_b: np.ndarray) -> np.ndarray:
    """Return two-sided Wilcoxon p-values by row: normal, with corrections for ties and continuity."""
    samples = len(in_b)
    ranks = pd.DataFrame(values).rank(axis=1).to_numpy() - (samples + 1) / 2
    excess = (np.abs(ranks[:, in_b].sum(axis=1)) - 0.5).clip(min=0)
    variance = in_b.sum() * (~in_b).sum() / (samples * (samples - 1)) * (ranks**2).sum(axis=1)
    return 2 * ndtr(-excess / np.sqrt(np.where(variance > 0, variance, 1)))
