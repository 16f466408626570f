"""The contract test: does a method keep the promises of the contract and of its own declaration?"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from circdem.core.limits import Limits
from circdem.core.model import Model
from circdem.core.outcome import RESULT_COLUMNS, Outcome
from circdem.core.study import Simulation, detected
from circdem.methods.catalogue import Method, Tool
from circdem.methods.recipes import recipe_of
from containers.batch import Request, run_batch
from containers.contract import MatrixInput, with_model
from containers.launcher import Launcher

AWKWARD_NAMES = ["chr1:10|20", "a_b", "NA", "007", 'circ "x", y']
SEED = 12345
LIMITS = Limits(seconds=600)

# Mean distance between two percentile ranks of a feature. Unrelated results are a third apart; methods
# that fix their own seed show no seed noise, yet draw other numbers for a feature once it has moved.
MIN_RANK_NOISE = 0.15
# Of the clear changes, the share whose fold change must have the expected sign.
MIN_SHARE_OF_SIGNS = 0.9
# Of the clear changes, the mean percentile rank of the p-value. It is 0.1 at best and 0.5 by chance.
MAX_RANK_OF_CHANGES = 0.25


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


@cache
def synthetic_layers() -> dict[str, pd.DataFrame]:
    """Return linear and gene counts for `synthetic_matrix`, in which nothing changes.

    One linear count is unknown in each of the last 20 features.
    """
    rng, matrix = np.random.default_rng(2), synthetic_matrix()
    depths = matrix.samples["library_size"].to_numpy() / 2e7

    def draw(means: pd.Series) -> pd.DataFrame:
        counts = rng.negative_binomial(30, 30 / (30 + np.outer(means, depths)))
        return pd.DataFrame(counts, means.index, matrix.samples.index)

    linear = draw(matrix.counts.mean(axis=1) * rng.uniform(2, 8, len(matrix.counts)) + 5)
    rows, columns = np.indices(linear.shape)
    unknown = (rows >= len(linear) - 20) & (rows % len(depths) == columns)
    return {"linear": linear.mask(unknown), "genes": draw(pd.Series(2 ** rng.uniform(0, 12, 300)))}


def input_for(
    method: Method, counts: pd.DataFrame, samples: pd.DataFrame, model: Model | None = None
) -> MatrixInput:
    """Return what the method declares, for some rows and columns of `synthetic_matrix`.

    The made-up weights count a zero as a half. The model is B against A unless it is given.
    """
    model = model or Model()
    columns = [*model.variables, "library_size"] if method.needs_library_sizes else [*model.variables]
    weights = (counts > 0) * 0.5 + 0.5 if method.weights else None
    matrix = MatrixInput(counts, samples[columns], weights, layers=layers_for(method, counts))
    return with_model(matrix, model) if "contrasts" in method.supports else matrix


def layers_for(method: Method, counts: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the method's layers for some rows and columns of `synthetic_matrix`."""
    return {
        name: synthetic_layers()[name].loc[counts.index if name == "linear" else slice(None), counts.columns]
        for name in method.layers
    }


def check_methods(
    runtime: Launcher, tool: Tool, methods: Iterable[Method], scratch: Path
) -> dict[str, list[Check]]:
    """The checks of each method by id, from one container. A method that does not finish gets only one."""
    requests = {method.id: requests_for(method) for method in methods}
    recipe = recipe_of(tool)
    runtime.provide(recipe)
    batch = [request for runs in requests.values() for request in runs.values()]
    outcomes = dict(run_batch(runtime, recipe, batch, LIMITS, scratch))
    return {
        method_id: judge(runs["plain"].method, {run: outcomes[runs[run]] for run in runs})
        for method_id, runs in requests.items()
    }


def requests_for(method: Method) -> dict[str, Request]:
    """Return the runs that `judge` needs, by name."""
    matrix = synthetic_matrix()
    counts, samples, condition = matrix.counts, matrix.samples, matrix.samples["condition"]
    plain = input_for(method, counts, samples)
    runs = {
        "plain": plain,
        "repeated": plain,
        "shuffled": input_for(method, counts.sample(frac=1, random_state=SEED), samples),
    }
    if method.has_fold_change:
        swapped = samples.assign(condition=condition.map({"A": "B", "B": "A"}))
        runs["swapped"] = input_for(method, counts, swapped)
    if method.stochastic:
        runs["reseeded"] = plain
    if "contrasts" in method.supports:
        # A becomes B, and B is split into A and C. So B over A has the wrong sign, and C over A no change.
        three = samples.assign(condition=np.where(condition == "A", "B", np.resize(["A", "C"], len(samples))))
        models = Model(levels=("B", "C")), Model(kind="any_difference", levels=())
        runs |= {m.kind: input_for(method, counts, three, m) for m in models if m.kind in method.tests}
    for name, layer in plain.layers.items():
        # In B, the clear changes' linear reads move twice as far as the circles, and genes have more reads.
        factors = 4 ** matrix.truth["log2fc"] if name == "linear" else pd.Series(8, layer.index)
        moved = layer.mul(factors, axis=0).round().astype(layer.dtypes)
        moved[condition.index[condition == "A"]] = layer.loc[:, condition == "A"]
        runs[f"other {name}"] = replace(plain, layers={**plain.layers, name: moved})
    if "linear" in plain.layers:
        runs["zero-filled"] = replace(
            plain, layers={**plain.layers, "linear": plain.layers["linear"].fillna(0)}
        )
    return {
        run: Request(method, f"{method.id} {run}", _loader(given), SEED + (run == "reseeded"))
        for run, given in runs.items()
    }


def _loader(matrix: MatrixInput) -> Callable[[], MatrixInput]:
    return lambda: matrix


def judge(method: Method, outcomes: Mapping[str, Outcome]) -> list[Check]:
    """Return the checks of a method, given the outcome of each run of `requests_for`."""
    tables = {}
    for run, outcome in outcomes.items():
        if outcome.table is None:
            return [Check("finishes", False, f"The {run} run ended as {outcome.status}: {outcome.message}")]
        tables[run] = outcome.table[RESULT_COLUMNS]
    plain, changes = tables["plain"], synthetic_matrix().truth.query("is_de")["log2fc"]
    checks = [
        Check("finishes", True, f"All {len(tables)} runs gave a table."),
        _check_range(plain, method),
        _check_names(plain),
        _check_repeat(plain, tables["repeated"]),
        _check_shuffle(plain, tables["shuffled"], tables.get("reseeded")),
    ]
    if method.has_fold_change:
        observed = plain.loc[changes.index, "log2fc"]
        signs = [
            ("plain", changes, "fold change is B over A", "have the sign of B over A"),
            ("swapped", -observed, "swapping groups flips it", "flip when A and B are swapped"),
            ("contrast", changes, "fold change is the contrast's", "have the sign of C over B"),
        ]
        if method.measure == "ratio":
            signs += [("other linear", -changes, "fold change is the ratio's", "flip with the linear reads")]
        checks += [
            _check_signs(name, tables[run].loc[changes.index, "log2fc"], expected, claim)
            for run, expected, name, claim in signs
            if run in tables
        ]
    tests = {"contrast": "tests the contrast", "any_difference": "tests several contrasts jointly"}
    checks += [_check_found(name, tables[run], changes.index) for run, name in tests.items() if run in tables]
    differences = {f"other {layer}": f"uses the layer {layer}" for layer in method.layers}
    differences["zero-filled"] = "unknown is not zero"
    checks += [
        _check_differs(name, plain, tables[run], run) for run, name in differences.items() if run in tables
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


def _count_differing(first: pd.DataFrame, second: pd.DataFrame) -> int:
    return int((~np.isclose(first, second, rtol=1e-9, atol=0, equal_nan=True).all(axis=1)).sum())


def _check_repeat(plain: pd.DataFrame, repeated: pd.DataFrame) -> Check:
    differing = _count_differing(plain, repeated)
    return Check("same seed, same answer", differing == 0, f"{differing} features differ in a second run.")


def _check_differs(name: str, plain: pd.DataFrame, other: pd.DataFrame, run: str) -> Check:
    differing = _count_differing(plain, other)
    return Check(name, differing > 0, f"{differing} features differ in the {run} run.")


def _check_found(name: str, table: pd.DataFrame, changed: pd.Index) -> Check:
    scores = table["pvalue"].fillna(table["padj"])
    rank = scores.rank(pct=True, na_option="bottom")[changed].mean()
    detail = f"In three groups, the clear changes have a mean rank of {rank:.0%} by p-value."
    return Check(name, bool(rank <= MAX_RANK_OF_CHANGES), detail)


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
