"""Which methods are kept after a screening round, and which finalist is tested next.

High recall usually comes with a broken FDR, so the methods with the highest recall are not the ones kept.
The set is kept whose best valid member can be expected to find most.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from circdem.evaluation.evidence import prob_fdr_below, summarise_runs
from circdem.selection.decision import level_with, paired_recalls
from circdem.selection.settings import Candidate, RaceSettings


def rank_candidates(
    candidates: Sequence[Candidate], runs: pd.DataFrame, settings: RaceSettings
) -> pd.DataFrame:
    """Return a row per candidate, from the highest ``expected_recall``.

    That is ``adjusted_recall * prob_fdr_controlled``. The adjusted recall is the mean over scenarios, plus
    half a true call so that finding nothing in a few simulations is not final, and less the tolerance for
    a method that would lose a tie.
    """
    evidence, rule = summarise_runs(runs), settings.rule
    table = pd.DataFrame(
        [(one.family, one.tie_rank, one.seconds) for one in candidates],
        pd.Index([one.id for one in candidates], name="method"),
        ["family", "tie_rank", "seconds"],
    )
    by_method = evidence.groupby("method")
    totals, means = (
        by_method[["replicates", "failed"]].sum(),
        by_method[["recall", "true_calls"]].mean().fillna(0),
    )
    recall = means["recall"] + 0.5 / runs.groupby("method")["changed"].sum().clip(lower=1)
    table["fails_often"] = totals["failed"] > rule.max_failed_share * totals.sum(axis=1)
    table["finds_enough"] = means["true_calls"] >= rule.min_true_calls
    table["prob_fdr_controlled"] = prob_fdr_below(evidence, rule.highest_estimate)
    table["adjusted_recall"] = recall * (1 - settings.recall_tolerance * (table["tie_rank"] > 0))
    table["expected_recall"] = table["adjusted_recall"] * table["prob_fdr_controlled"]
    table["eligible"] = ~table["fails_often"] & (table["prob_fdr_controlled"] >= settings.min_probability)
    return table.sort_values(["expected_recall", "tie_rank", "seconds"], ascending=[False, True, True])


def expected_best_recall(prob_valid: np.ndarray, recall: np.ndarray, family: np.ndarray) -> float:
    """Return the expected highest recall among the valid methods, counting 0 if none is valid.

    Families are independent. Within one, a method is valid whenever a less likely one is.
    """
    best_of_family: dict[str, float] = {}
    expected, none_valid = 0.0, 1.0
    for row in np.argsort(-recall):
        best_of_family[family[row]] = max(best_of_family.get(family[row], 0.0), prob_valid[row])
        still_none = float(np.prod([1 - value for value in best_of_family.values()]))
        expected += recall[row] * (none_valid - still_none)
        none_valid = still_none
    return expected


def screen(
    candidates: Sequence[Candidate],
    runs: pd.DataFrame,
    n_kept: int,
    usual_seconds: float,
    settings: RaceSettings,
) -> list[Candidate]:
    """Return at most `n_kept` methods, chosen one by one to raise `expected_best_recall` most.

    The first is the likeliest to hold the FDR, in case all others break it. Where no method adds much, the
    one with the highest expected recall is taken. A method slower than `usual_seconds` is kept only while
    the round costs no more than if all were usual ones.
    """
    table = rank_candidates(candidates, runs, settings).query("eligible")
    columns = [table[name].to_numpy() for name in ("prob_fdr_controlled", "adjusted_recall", "family")]
    seconds = table["seconds"].to_numpy()

    def value(rows: list[int]) -> float:
        return expected_best_recall(*(column[rows] for column in columns))

    chosen = [int((table["prob_fdr_controlled"] * table["finds_enough"]).argmax())] if len(table) else []
    while len(chosen) < n_kept:
        spare = n_kept * usual_seconds - seconds[chosen].sum()
        left = [row for row in range(len(table)) if row not in chosen]
        affordable = [row for row in left if seconds[row] <= max(usual_seconds, spare)]
        best = max(
            left if len(chosen) < settings.n_kept_at_any_cost else affordable,
            key=lambda row: value([*chosen, row]),
            default=None,
        )
        if best is None or value([*chosen, best]) <= (1 + settings.min_gain) * value(chosen):
            if not affordable:
                break
            best = affordable[0]
        chosen.append(best)
    return [candidate for candidate in candidates if candidate.id in table.index[chosen]]


def next_to_test(
    waiting: Sequence[Candidate],
    runs: pd.DataFrame,
    advised: Candidate | None,
    any_tested: bool,
    settings: RaceSettings,
) -> Candidate | None:
    """Return the finalist with most expected recall per second, of those that could change the answer."""
    if not waiting:
        return None
    table = rank_candidates(waiting, runs, settings).query("eligible")
    # A quick method that proves adequate may spare a slow one's test.
    table = table.loc[(table["seconds"] / table["expected_recall"]).sort_values(kind="stable").index]
    if any_tested:
        table = table[table["finds_enough"]]
    by_id = {candidate.id: candidate for candidate in waiting}
    ordered = [by_id[name] for name in table.index]
    if advised:
        likely = table["prob_fdr_controlled"] >= settings.challenger_probability
        tolerance = settings.recall_tolerance
        ordered = [
            one for one in ordered if likely[one.id] and _could_displace(one, advised, runs, tolerance)
        ]
    return next(iter(ordered), None)


def _could_displace(challenger: Candidate, advised: Candidate, runs: pd.DataFrame, tolerance: float) -> bool:
    recalls = paired_recalls(runs, [challenger.id, advised.id])
    if challenger.tie_rank < advised.tie_rank:
        return challenger.id in level_with(recalls, advised.id, tolerance)
    return bool((1 - tolerance) * recalls[challenger.id].mean() > recalls[advised.id].mean())
