"""The contract test: does a method keep the promises of docs/development/contract.md and of its own declaration?"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from circdem.core.limits import Limits
from circdem.core.outcome import Outcome
from circdem.core.study import Simulation, detected
from circdem.methods.catalogue import Method, Tool
from circdem.methods.recipes import recipe_of
from containers.batch import Request, run_batch
from containers.contract import MatrixInput
from containers.launcher import Launcher

AWKWARD_NAMES = ["chr1:10|20", "a_b", "NA", "007", 'circ "x", y']
SEED = 12345
LIMITS = Limits(seconds=600)

# Mean distance between two percentile ranks of a feature. Unrelated results are a third apart; methods
# that fix their own seed show no seed noise, yet draw other numbers for a feature once it has moved.
MIN_RANK_NOISE = 0.15
# Of the clear changes, the share whose fold change must have the expected sign.
MIN_SHARE_OF_SIGNS = 0.9


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


def synthetic_matrix() -> Simulation:
    """About 120 features in 4 and 6 interleaved samples. The first 24 are abundant and change eightfold."""
    rng = np.random.default_rng(1)
    conditions = np.array(list("BABBABABAB"))
    log2fc = np.concatenate([np.tile([3.0, -3.0], 12), np.zeros(96)])
    means = np.where(log2fc != 0, rng.uniform(30, 60, len(log2fc)), 2 ** rng.uniform(-0.5, 7, len(log2fc)))
    depths = rng.uniform(0.7, 1.4, len(conditions))
    expected = np.outer(means, depths) * 2 ** np.outer(log2fc, np.where(conditions == "B", 0.5, -0.5))
    sizes = 1 / (0.05 + 0.5 / means[:, None]) * rng.lognormal(0, 0.4, (len(means), 1))
    names = [*AWKWARD_NAMES, *(f"circ{row}" for row in range(len(AWKWARD_NAMES), len(means)))]
    samples = pd.DataFrame(
        {"condition": conditions, "library_size": (depths * 2e7).round()},
        index=pd.Index([f"sample{column}" for column in range(len(conditions))], name="sample_id"),
    )
    counts = pd.DataFrame(
        rng.negative_binomial(sizes, sizes / (sizes + expected)),
        index=pd.Index(names, name="feature_id"),
        columns=samples.index,
    )
    truth = pd.DataFrame({"is_de": log2fc != 0, "log2fc": log2fc, "source_feature": names}, counts.index)
    kept = detected(counts)
    return Simulation(counts[kept], samples, truth[kept])


def input_for(method: Method, counts: pd.DataFrame, samples: pd.DataFrame) -> MatrixInput:
    """Just what the method declares that it needs, with made-up weights that count a zero as a half."""
    columns = ["condition", "library_size"] if method.needs_library_sizes else ["condition"]
    return MatrixInput(counts, samples[columns], (counts > 0) * 0.5 + 0.5 if method.weights else None)


def check_methods(
    runtime: Launcher, tool: Tool, methods: Iterable[Method], scratch: Path
) -> dict[str, list[Check]]:
    """The checks of each method by id, from one container. A method that does not finish gets only one."""
    matrix = synthetic_matrix()
    requests = {method.id: _requests(method, matrix) for method in methods}
    recipe = recipe_of(tool)
    runtime.provide(recipe)
    batch = [request for runs in requests.values() for request in runs.values()]
    outcomes = dict(run_batch(runtime, recipe, batch, LIMITS, scratch))
    return {
        method_id: _judge(runs["plain"].method, {run: outcomes[runs[run]] for run in runs}, matrix.truth)
        for method_id, runs in requests.items()
    }


def _requests(method: Method, matrix: Simulation) -> dict[str, Request]:
    counts, samples = matrix.counts, matrix.samples
    runs = {
        "plain": (counts, samples, SEED),
        "repeated": (counts, samples, SEED),
        "shuffled": (counts.sample(frac=1, random_state=SEED), samples, SEED),
    }
    if method.has_fold_change:
        swapped = samples.assign(condition=samples["condition"].map({"A": "B", "B": "A"}))
        runs["swapped"] = (counts, swapped, SEED)
    if method.stochastic:
        runs["reseeded"] = (counts, samples, SEED + 1)
    return {
        run: Request(method, f"{method.id} {run}", _loader(input_for(method, rows, sheet)), seed)
        for run, (rows, sheet, seed) in runs.items()
    }


def _loader(matrix: MatrixInput) -> Callable[[], MatrixInput]:
    return lambda: matrix


def _judge(method: Method, outcomes: dict[str, Outcome], truth: pd.DataFrame) -> list[Check]:
    tables = {}
    for run, outcome in outcomes.items():
        if outcome.table is None:
            return [Check("finishes", False, f"The {run} run ended as {outcome.status}: {outcome.message}")]
        tables[run] = outcome.table
    plain = tables["plain"]
    checks = [
        Check("finishes", True, f"All {len(tables)} runs gave a table."),
        _check_range(plain, method),
        _check_names(plain),
        _check_repeat(plain, tables["repeated"]),
        _check_shuffle(plain, tables["shuffled"], tables.get("reseeded")),
    ]
    if method.has_fold_change:
        true_changes = truth.loc[truth["is_de"], "log2fc"]
        observed, swapped = (tables[run].loc[true_changes.index, "log2fc"] for run in ("plain", "swapped"))
        checks += [
            _check_signs("fold change is B over A", observed, true_changes, "have the sign of B over A"),
            _check_signs("swapping groups flips it", swapped, -observed, "flip when A and B are swapped"),
        ]
    return checks


def _check_range(table: pd.DataFrame, method: Method) -> Check:
    name = "p-values in range"
    # Permutation formulas, such as SAMseq's, can pass 1: a p-value by one feature's share, an FDR by more.
    ceilings = {"pvalue": 1 + 1 / len(table) + 1e-9} if method.has_pvalues else {}
    for column, ceiling in (ceilings | {"padj": 2.0}).items():
        if table[column].isna().all():
            return Check(name, False, f"Every {column} is missing.")
        if table[column].max() > ceiling:
            return Check(name, False, f"The largest {column} is {table[column].max():.3g}.")
    return Check(name, True, f"{table['padj'].count()} of {len(table)} features were tested.")


def _check_names(table: pd.DataFrame) -> Check:
    """These features are abundant and clearly changed, so no method has a reason to leave them out."""
    answered = table.dropna(how="all").index
    lost = [name for name in AWKWARD_NAMES if name not in answered]
    listed = ", ".join(map(repr, lost or AWKWARD_NAMES))
    return Check("names come back", not lost, f"{'No result' if lost else 'Results'} came back for {listed}.")


def _check_repeat(plain: pd.DataFrame, repeated: pd.DataFrame) -> Check:
    differing = int((~np.isclose(plain, repeated, rtol=1e-9, atol=0, equal_nan=True).all(axis=1)).sum())
    return Check("same seed, same answer", differing == 0, f"{differing} features differ in a second run.")


def _check_shuffle(plain: pd.DataFrame, shuffled: pd.DataFrame, reseeded: pd.DataFrame | None) -> Check:
    """Looks for results that moved, since equality is too much to ask even without random numbers.

    TMMwsp breaks ties by position, and limma updates its sample weights one feature after another.
    """
    name = "results stay with their features"
    # A mix-up involves at least two features; one alone may have met a common value, such as a p of 1.
    if reseeded is None and (misplaced := _count_misplaced(plain, shuffled)) >= 2:
        return Check(name, False, f"With the rows shuffled, {misplaced} features get another's result.")
    moved = _rank_distances(plain, shuffled)
    noise = _rank_distances(plain, plain if reseeded is None else reseeded)
    allowed = (1.5 * noise).clip(lower=MIN_RANK_NOISE)
    worst = str((moved - allowed).idxmax())
    detail = f"Shuffling moves the ranks of {worst} by {moved[worst]:.0%}; {allowed[worst]:.0%} is allowed."
    return Check(name, bool(moved[worst] <= allowed[worst]), detail)


def _count_misplaced(plain: pd.DataFrame, shuffled: pd.DataFrame) -> int:
    """Features with a value that is clearly not their own, and exactly that of another feature."""
    before, after = plain.to_numpy(), shuffled.loc[plain.index].to_numpy()
    own = np.isclose(after, before, rtol=0.02, atol=0.02, equal_nan=True)
    anothers = np.isclose(after[:, None], before[None], rtol=1e-7, atol=0, equal_nan=True).any(axis=1)
    return int((anothers & ~own).any(axis=1).sum())


def _rank_distances(first: pd.DataFrame, second: pd.DataFrame) -> pd.Series:
    return (first.rank(pct=True, na_option="top") - second.rank(pct=True, na_option="top")).abs().mean()


def _check_signs(name: str, observed: pd.Series, expected: pd.Series, claim: str) -> Check:
    agreeing = int((observed * expected > 0).sum())
    detail = f"{agreeing} of {len(expected)} clear changes {claim}."
    return Check(name, agreeing >= MIN_SHARE_OF_SIGNS * len(expected), detail)
