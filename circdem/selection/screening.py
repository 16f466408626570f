"""Which methods go on to the next round.

High recall usually comes with a broken FDR, so the places do not go to the highest recalls. They go to the
set whose best valid member can be expected to find most.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from circdem.evaluation.evidence import (
    HIGHEST_ESTIMATE,
    NEGLIGIBLE_LEAD,
    chance_fdr_is_within,
    level_with,
    paired_recalls,
    per_method,
    weigh,
)

HOPELESS_CHANCE = 0.001
# Once a method is adequate, another is tested to the end only with this chance of being so too.
CHALLENGER_CHANCE = 0.1
# Less than this share of the expected recall is not worth a place of its own.
NEGLIGIBLE_GAIN = 0.01
# The fallback and the best addition to it go on whatever they cost.
FREE_PLACES = 2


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
    table = per_method(evidence).assign(chance=chance_fdr_is_within(evidence, HIGHEST_ESTIMATE))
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
    table["in_contention"] = ~table["unreliable"] & (table["chance"] >= HOPELESS_CHANCE)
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


def select(
    field: Sequence[Contender], runs: pd.DataFrame, places: int, usual_seconds: float
) -> list[Contender]:
    """At most `places` methods. Places that would add little go to the most promising of the rest.

    Beyond the first `FREE_PLACES`, a method slower than usual goes on only while the round costs no more
    than if usual ones had all its places.
    """
    table = prospects(field, runs).query("in_contention")
    columns = [table[name].to_numpy() for name in ("chance", "worth", "family")]
    seconds = table["seconds"].to_numpy()

    def value(rows: list[int]) -> float:
        return expected_best(*(column[rows] for column in columns))

    # The fallback, in case every bolder method turns out to break the FDR.
    chosen = [int((table["chance"] * table["finds_enough"]).argmax())] if len(table) else []
    while len(chosen) < places:
        spare = places * usual_seconds - seconds[chosen].sum()
        left = [row for row in range(len(table)) if row not in chosen]
        affordable = [row for row in left if seconds[row] <= max(usual_seconds, spare)]
        best = max(
            left if len(chosen) < FREE_PLACES else affordable,
            key=lambda row: value([*chosen, row]),
            default=None,
        )
        if best is None or value([*chosen, best]) <= (1 + NEGLIGIBLE_GAIN) * value(chosen):
            if not affordable:
                break
            best = affordable[0]
        chosen.append(best)
    return [contender for contender in field if contender.id in table.index[chosen]]


def next_to_test(
    waiting: Sequence[Contender], runs: pd.DataFrame, advised: Contender | None, any_tested: bool
) -> Contender | None:
    """Of the waiting finalists whose next test could change the answer, the most promising for its cost."""
    if not waiting:
        return None
    by_id = {contender.id: contender for contender in waiting}
    table = prospects(waiting, runs).query("in_contention")
    # A quick method that proves adequate may spare a slow one's test.
    table = table.loc[(table["seconds"] / table["promise"]).sort_values(kind="stable").index]
    if any_tested:
        table = table[table["finds_enough"]]
    if advised:
        table = table[table["chance"] >= CHALLENGER_CHANCE]
    return next(
        (by_id[name] for name in table.index if not advised or _could_displace(by_id[name], advised, runs)),
        None,
    )


def _could_displace(challenger: Contender, advised: Contender, runs: pd.DataFrame) -> bool:
    recalls = paired_recalls(runs, [challenger.id, advised.id])
    if challenger.oddness < advised.oddness:
        return challenger.id in level_with(recalls, advised.id)
    return bool((1 - NEGLIGIBLE_LEAD) * recalls[challenger.id].mean() > recalls[advised.id].mean())
