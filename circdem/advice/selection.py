"""Which methods go on to the next round.

High recall usually comes with a broken FDR, so the places do not go to the highest recalls. They go to the
set whose best valid member can be expected to find most.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from circdem.advice.evidence import chance_fdr_is_within, per_method, weigh

# Between the nominal level and the tolerated one: about what the final can confirm.
CONFIRMABLE_FDR = 0.06
HOPELESS_CHANCE = 0.001
# Recalls this close, as a share of the higher one, are a tie however many replicates tell them apart.
NEGLIGIBLE_LEAD = 0.05
# Less than this share of the expected recall is not worth a place of its own.
NEGLIGIBLE_GAIN = 0.01


@dataclass(frozen=True)
class Contender:
    """Methods of one `family` are taken for near-twins, which hold or break the FDR together."""

    id: str
    family: str
    standard: bool = False
    upstream: bool = True
    seconds: float = 1.0

    @property
    def oddness(self) -> int:
        """Lower is preferred in a tie."""
        return 2 * (not self.standard) + (not self.upstream)


def prospects(field: Sequence[Contender], runs: pd.DataFrame) -> pd.DataFrame:
    """A row per method of the field, the most promising first."""
    evidence = weigh(runs)
    table = per_method(evidence).assign(chance=chance_fdr_is_within(evidence, CONFIRMABLE_FDR))
    table = table.loc[[contender.id for contender in field]].assign(
        family=[contender.family for contender in field],
        oddness=[contender.oddness for contender in field],
        seconds=[contender.seconds for contender in field],
    )
    # Half a true call more, so that finding nothing in a few matrices is not taken as final.
    changed = runs.loc[runs["method"].isin(table.index)].groupby("method")["changed"].sum()
    recall = table["recall"] + 0.5 / changed.clip(lower=1)
    table["worth"] = recall * (1 - NEGLIGIBLE_LEAD) ** table["oddness"].clip(upper=1)
    table["promise"] = table["worth"] * table["chance"]
    return table.sort_values(["promise", "oddness", "seconds"], ascending=[False, True, True])


def expected_best(chance: np.ndarray, worth: np.ndarray, family: np.ndarray) -> float:
    """The expected highest worth among the valid methods, or 0 if none is.

    Families are independent. Within one, a method is valid whenever a less likely one is.
    """
    best_chance: dict[str, float] = {}
    expected, none_valid = 0.0, 1.0
    for place in np.argsort(-worth):
        best_chance[family[place]] = max(best_chance.get(family[place], 0.0), chance[place])
        still_none = float(np.prod([1 - value for value in best_chance.values()]))
        expected += worth[place] * (none_valid - still_none)
        none_valid = still_none
    return expected


def select(field: Sequence[Contender], runs: pd.DataFrame, places: int, fill: bool = True) -> list[Contender]:
    """At most `places` methods. With `fill`, places that would add little go to the most promising left."""
    table = prospects(field, runs)
    table = table[~table["unreliable"] & (table["chance"] >= HOPELESS_CHANCE)]
    columns = [table[name].to_numpy() for name in ("chance", "worth", "family")]

    def value(rows: list[int]) -> float:
        return expected_best(*(column[rows] for column in columns))

    # The fallback, in case every bolder method turns out to break the FDR.
    chosen = [int((table["chance"] * table["finds_enough"]).argmax())] if len(table) else []
    left = [row for row in range(len(table)) if row not in chosen]
    while left and len(chosen) < places:
        best = max(left, key=lambda row: value([*chosen, row]))
        if value([*chosen, best]) <= (1 + NEGLIGIBLE_GAIN) * value(chosen):
            if not fill:
                break
            best = left[0]
        chosen.append(best)
        left.remove(best)
    return [contender for contender in field if contender.id in table.index[chosen]]
