"""The opening of the benchmark report: which methods hold their FDR, and which of those finds most."""

from collections.abc import Iterable, Sequence
from functools import partial

import pandas as pd

from circdem.core.names import counted, joined
from circdem.evaluation import MAIN_ALPHA
from circdem.evaluation.verdicts import HOLDING, MIN_SIMULATIONS, Verdict, VerdictRule, not_clearly_behind
from circdem.plots.scores import fdr_and_recall
from circdem.report.blocks import Block, Paragraph, Section, Table
from circdem.report.scores import Scores, View, key_to_marks
from circdem.report.terms import simulators_in_words

LOW_RECALL = 0.1

INTRODUCTION = (
    f"Each method called features at an adjusted p-value of {MAIN_ALPHA} or less, on simulated data whose "
    "true changes are known. Its false discovery rate (FDR) is the share of its calls that were wrong, and "
    f"should be {MAIN_ALPHA} at most. Its recall is the share of the true changes that it found."
)
VERDICTS = (
    f"{VerdictRule()} Intervals are 90% and cover only the randomness of the simulation, not how well it "
    "imitates your experiment. Each method is judged on its own, so among many an occasional verdict is luck."
)


listed = partial(joined, most=6)


def _percent(share: float) -> str:
    return "less than 0.1%" if 0 < share < 0.001 else f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def _subject(scores: Scores, methods: Sequence[str], singular: str, plural: str) -> str:
    return (
        f"{listed([scores.labels[method] for method in methods])} {singular if len(methods) == 1 else plural}"
    )


def _who_holds(scores: Scores, verdicts: dict[str, str]) -> str:
    firm, apparent = ([method for method in verdicts if verdicts[method] == grade] for grade in HOLDING)
    clauses = []
    if firm:
        clauses.append(_subject(scores, firm, "holds the FDR", "hold the FDR"))
    if apparent:
        clauses.append(
            _subject(scores, apparent, "appears", "appear") + f" to hold {'it' if firm else 'the FDR'}"
        )
    return "; ".join(clauses)


def _signal_runs(scores: Scores, view: View, simulator: str) -> pd.DataFrame:
    runs = view.of(scores.runs)
    return runs[(runs["simulator"] == simulator) & (runs["kind"] == "signal")]


def _replicates(scores: Scores, view: View, simulator: str) -> int:
    return _signal_runs(scores, view, simulator)["replicate"].nunique()


def _rivals(scores: Scores, view: View, simulator: str, leader: str, among: Iterable[str]) -> list[str]:
    runs = _signal_runs(scores, view, simulator)
    return not_clearly_behind(
        runs.pivot(index="replicate", columns="method", values="tpr")[list(among)], leader
    )


def _leader(scores: Scores, view: View, simulator: str, holding: pd.DataFrame) -> str:
    best = holding.iloc[0]
    interval = f" (interval {best.fdr_low:.3f} to {best.fdr_high:.3f})" if best.replicates > 1 else ""
    text = (
        f"{scores.labels[best.method]} finds {'most: ' if len(holding) > 1 else ''}{_percent(best.tpr)} of "
        f"the true changes, at an FDR of {best.fdr:.3f}{interval}."
    )
    if best.failed:
        text += f" It failed on {best.failed} of {best.failed + best.replicates} matrices."
    if len(holding) > 1 and best.replicates >= MIN_SIMULATIONS:
        rivals = [scores.labels[m] for m in _rivals(scores, view, simulator, best.method, holding["method"])]
        text += (
            f" Its lead over {listed(rivals, most=3)} could be chance." if rivals else " Its lead is clear."
        )
    return text


def _under_simulator(scores: Scores, view: View, simulator: str, cell: pd.DataFrame) -> str:
    holding = cell[cell["verdict"].isin(HOLDING)]
    sentences = [f"Under {simulator} ({counted(_replicates(scores, view, simulator), 'simulation')}):"]
    if holding.empty:
        sentences.append("no method was seen to hold the FDR and find enough to be of use.")
    else:
        sentences.append(
            _who_holds(scores, dict(zip(holding["method"], holding["verdict"], strict=True))) + "."
        )
        sentences.append(_leader(scores, view, simulator, holding))
    others = cell.loc[~cell["verdict"].isin(HOLDING), "verdict"].value_counts()
    if not others.empty:
        tally = [f"{verdict} ({others[verdict]})" for verdict in Verdict if verdict in others]
        sentences.append(f"Other verdicts: {', '.join(tally)}.")
    return " ".join(sentences)


def _who_finds_most(scores: Scores, view: View, leaders: pd.DataFrame, holding: list[str]) -> str:
    """`leaders` has, for each simulator, the verdict row of the best of `holding`."""
    recalls = {
        str(method): listed([f"{_percent(row.tpr)} with {row.simulator}" for _, row in led.iterrows()])
        for method, led in leaders.groupby("method", sort=False)
    }
    if len(holding) == 1:
        return f"Of the true changes it finds {recalls[holding[0]]}."
    clauses = [f"{scores.labels[method]} finds most ({text})" for method, text in recalls.items()]
    close = [bool(_rivals(scores, view, row.simulator, row.method, holding)) for _, row in leaders.iterrows()]
    lead = "could be chance" if all(close) else "is not clear everywhere" if any(close) else "is clear"
    return f"Of these, {'; '.join(clauses)}. The lead {lead}."


def _headline(scores: Scores, view: View, cells: pd.DataFrame) -> list[str]:
    overall = scores.overall_verdicts(view)
    order = [method for method in scores.order(view) if method in scores.contenders]
    holding = [method for method in order if overall[method] in HOLDING]
    doubtful = [method for method in order if overall[method] == Verdict.DOUBTFUL]
    count = len(view.simulators)
    scope = {1: view.simulators[0], 2: "both simulators"}.get(count, f"all {count} simulators")
    if not holding:
        sentences = [f"No method was seen to hold the FDR under {scope} and find enough to be of use."]
    else:
        finding = cells[cells["method"].isin(holding) & cells["verdict"].isin(HOLDING)]
        leaders = finding.drop_duplicates("simulator")
        leaders = leaders.sort_values("simulator", key=lambda names: names.map(view.simulators.index))
        sentences = [
            f"Under {scope}, {_who_holds(scores, {method: overall[method] for method in holding})}.",
            _who_finds_most(scores, view, leaders, holding),
        ]
        if barren := [name for name in view.simulators if name not in set(leaders["simulator"])]:
            sentences.append(f"Under {listed(barren)} these methods find next to nothing.")
        if leaders["tpr"].max() < LOW_RECALL:
            sentences.append("Recall is low, so an empty result on such data would say little.")
    if doubtful:
        sentences.append(f"In doubt: {listed([scores.labels[method] for method in doubtful], most=3)}.")
    fewest = min(_replicates(scores, view, name) for name in view.simulators)
    if fewest < MIN_SIMULATIONS:
        sentences.append(f"With only {counted(fewest, 'simulation')} this is a first impression: run more.")
    elif doubtful or any(overall[method] != Verdict.HOLDS for method in holding):
        sentences.append("More simulations could change this answer.")
    return sentences


def answer(scores: Scores, view: View) -> Paragraph:
    cells = view.of(scores.verdicts)
    cells = cells[cells["method"].isin(scores.contenders)].sort_values("tpr", ascending=False, kind="stable")
    lead = f"{view.title}."
    if not scores.contenders:
        return Paragraph("Only baselines were run, so there is no method to recommend.", lead)
    if not cells["replicates"].any():
        return Paragraph("No method gave a result on a matrix with signal, so none can be judged.", lead)
    points = [
        _under_simulator(scores, view, name, cells[cells["simulator"] == name]) for name in view.simulators
    ]
    return Paragraph(" ".join(_headline(scores, view, cells)), lead, points)


def _choice(scores: Scores, view: View) -> tuple[str, str]:
    """Return which method to use, and a remark on a rival that finds more.

    It has the highest mean recall among those that hold the FDR under every simulator.
    """
    overall = scores.overall_verdicts(view)
    holding = [m for m in scores.order(view) if m in scores.contenders and overall.get(m) in HOLDING]
    if not holding:
        in_doubt = any(overall.get(method) == Verdict.DOUBTFUL for method in scores.contenders)
        return "No method can be recommended.", "More simulations could change that." if in_doubt else ""
    chosen = next((method for method in holding if overall[method] == Verdict.HOLDS), holding[0])
    name, doubt = f"{scores.methods[chosen].label} ({chosen})", "but only appears to hold its FDR."
    if overall[chosen] != Verdict.HOLDS:
        return f"{name} is the best choice so far, {doubt}", ""
    return f"Use {name}.", "" if chosen == holding[0] else f"{scores.labels[holding[0]]} finds more, {doubt}"


def recommendation(scores: Scores) -> Paragraph:
    """Say which method to use: once if all sources and group sizes agree, and otherwise for each."""
    choices = {view.title: _choice(scores, view) for view in scores.views}
    if len(distinct := {choice for choice, _ in choices.values()}) == 1:
        scope = "The answer is the same for every source and group size." if len(choices) > 1 else ""
        remarks = [f"{title}: {remark}" for title, (_, remark) in choices.items() if remark]
        return Paragraph(scope, distinct.pop(), remarks)
    points = [f"{title}: {choice} {remark}".rstrip() for title, (choice, remark) in choices.items()]
    return Paragraph("", "Which method to use depends on the data.", points)


def answer_section(scores: Scores) -> Section:
    marks = key_to_marks(scores.labels.values())
    blocks = [
        recommendation(scores),
        Paragraph(f"{INTRODUCTION} {simulators_in_words(scores.simulators)}", small=True),
        *(answer(scores, view) for view in scores.views),
        Paragraph(f"{VERDICTS} {marks}{'.' if marks else ''}", "How sure this is.", small=True),
    ]
    return Section("The answer", blocks)


def overview_section(scores: Scores) -> Section:
    caption = (
        "Look for a method whose FDR is left of the dashed line under every simulator, and whose recall is "
        "far to the right. Dots are means over simulations and lines are 90% intervals; the FDR axis is a "
        "square root. On the right is each method's worst verdict. Baselines are for comparison only."
    )
    verdicts = scores.verdicts.assign(
        verdict=scores.verdicts["verdict"].where(
            scores.verdicts["method"].isin(scores.contenders), "baseline"
        )
    )
    columns = ["runs", "failed", "fpr", "fdr", "fdr_se", "tpr", "tpr_se", "f1", "auprc", "cpu_seconds"]
    blocks: list[Block] = [
        scores.figure("overview", "FDR and recall", caption, fdr_and_recall, verdicts, view)
        for view in scores.views
        if view.of(verdicts)["fdr"].notna().any()
    ]
    blocks += [
        Table(
            "scores",
            f"Scores at {MAIN_ALPHA}",
            "Means over simulations; se is the standard error, tpr is recall, and fpr the share of p-values "
            f"at or under {MAIN_ALPHA} when nothing changed. Failed runs are counted, and left out of the "
            "means. Click a heading to sort.",
            scores.summary[["source", "simulator", "samples_per_group", "method", *columns]],
        ),
        Table(
            "verdicts",
            "Verdicts and their intervals",
            "The numbers behind the answer. Low and high bound a 90% interval; calls are means per matrix.",
            verdicts,
            folded=True,
        ),
    ]
    return Section("FDR and recall", blocks)
