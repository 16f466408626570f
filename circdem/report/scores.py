"""A benchmark's scores, cut the way the report shows them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from circdem.evaluation import MAIN_ALPHA, summarise
from circdem.evaluation.verdicts import HOLDING, Verdict, judge, overall_verdict
from circdem.methods.catalogue import Method

_NEED_PVALUES = ["fpr", "fpr_published", "fdp_bh", "tpr_bh"]
MARKS = {
    "\N{DAGGER}": "independent implementation",
    "\N{DOUBLE DAGGER}": "known defect, kept as published",
    "\N{DEGREE SIGN}": "designed for single-cell or similar data",
}


def marked_label(method: Method) -> str:
    applies = (method.implementation == "independent", method.defect, method.method_class == "single-cell")
    marks = "".join(mark for mark, present in zip(MARKS, applies, strict=True) if present)
    return f"{method.label}{marks}{' (baseline)' if method.is_baseline else ''}"


def key_to_marks(labels: Iterable[str]) -> str:
    text = "".join(labels)
    return "; ".join(f"{mark} {meaning}" for mark, meaning in MARKS.items() if mark in text)


def size_order(label: str) -> tuple[int, str]:
    """Sorts ``3``, ``5``, ``6v9`` and ``10`` by the number of samples."""
    sizes = [int(part) for part in label.split("v")]
    return sizes[0] + sizes[-1], label


@dataclass(frozen=True)
class View:
    """One source at one group size. Its simulators stand side by side and are never pooled."""

    source: str
    size: str
    simulators: tuple[str, ...]
    source_slug: str

    @property
    def title(self) -> str:
        sizes = f"{self.size.replace('v', ' against ')} samples"
        return f"{self.source}, {sizes}{'' if 'v' in self.size else ' per group'}"

    def name(self, figure: str) -> str:
        return f"{figure}_{self.source_slug}_{self.size}"

    def of(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[(table["source"] == self.source) & (table["samples_per_group"] == self.size)]


def _slugs(names: Sequence[str]) -> dict[str, str]:
    """A distinct file name for each name, also where file names ignore case."""
    slugs = [re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:60] for name in names]
    if "" in slugs or len(set(slugs)) < len(slugs):
        slugs = [f"{number}-{slug}" for number, slug in enumerate(slugs, start=1)]
    return dict(zip(names, slugs, strict=True))


class Scores:
    """The concatenated score tables and what several sections derive from them."""

    def __init__(self, tables: Mapping[str, pd.DataFrame], methods: Sequence[Method], published: bool):
        self.methods = {method.id: method for method in methods}
        self.labels = {method.id: marked_label(method) for method in methods}
        self.contenders = [method.id for method in methods if not method.is_baseline]
        self.published = published

        without_pvalues = [method.id for method in methods if not method.has_pvalues]
        runs, histograms = tables["runs"].reset_index(drop=True), tables["histograms"]
        runs.loc[runs["method"].isin(without_pvalues), _NEED_PVALUES] = float("nan")
        histograms = histograms[~histograms["method"].isin(without_pvalues)]
        self.tables = {**tables, "runs": runs, "histograms": histograms}
        self.runs = runs[runs["alpha"] == MAIN_ALPHA]
        self.summary_by_level = summarise(runs)
        self.summary = self.summary_by_level[self.summary_by_level["alpha"] == MAIN_ALPHA]
        self.verdicts = judge(runs)

        self.simulators = list(runs["simulator"].unique())
        self.views = []
        for source, slug in _slugs(list(runs["source"].unique())).items():
            of_source = self.summary[self.summary["source"] == source]
            for size in sorted(of_source["samples_per_group"].unique(), key=size_order):
                present = set(of_source.loc[of_source["samples_per_group"] == size, "simulator"])
                self.views.append(View(source, size, tuple(s for s in self.simulators if s in present), slug))

    @property
    def detailed_views(self) -> list[View]:
        """For each source, the middle one of the group sizes that have the most simulators."""
        chosen = []
        for source in dict.fromkeys(view.source for view in self.views):
            views = [view for view in self.views if view.source == source]
            most = max(len(view.simulators) for view in views)
            fullest = [view for view in views if len(view.simulators) == most]
            chosen.append(fullest[len(fullest) // 2])
        return chosen

    def overall_verdicts(self, view: View) -> dict[str, Verdict]:
        by_method = view.of(self.verdicts).groupby("method", sort=False)["verdict"]
        return {str(method): overall_verdict(verdicts) for method, verdicts in by_method}

    def order_by(self, table: pd.DataFrame, column: str, ascending: bool = True) -> list[str]:
        """Every method, by its mean of `column`. Those without a value follow, and then the baselines."""
        means = table.groupby("method")[column].mean().reindex(list(self.methods))
        ordered = means.sort_values(ascending=ascending, kind="stable").index
        return sorted(ordered, key=lambda method: self.methods[method].is_baseline)

    def order(self, view: View) -> list[str]:
        """Methods by verdict, with both grades of holding together, and then by recall."""
        verdicts = self.overall_verdicts(view)

        def place(method: str) -> tuple[bool, int]:
            verdict = verdicts.get(method, Verdict.NOT_SCORED)
            grade = 0 if verdict in HOLDING else list(Verdict).index(verdict)
            return self.methods[method].is_baseline, grade

        return sorted(self.order_by(view.of(self.summary), "tpr", ascending=False), key=place)
