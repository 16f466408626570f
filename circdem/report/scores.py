"""A benchmark's scores, cut the way the report shows them."""

import math
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes

from circdem.evaluation import MAIN_ALPHA, summarise
from circdem.evaluation.verdicts import HOLDING, Verdict, judge, overall_verdict
from circdem.methods.catalogue import Method
from circdem.plots.style import GREY, figure_of
from circdem.plots.text import size_in_words
from circdem.report.blocks import Figure

_NEED_PVALUES = ["fpr", "fpr_published", "fdp_bh", "tpr_bh"]
BOXES = (
    "The thin line spans the simulations, the box their middle half; the black tick is the median and the "
    "dot the mean. An empty row has no result."
)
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


@dataclass(frozen=True)
class View:
    """One source at one group size. Its simulators stand side by side and are never pooled."""

    source: str
    size: str
    simulators: tuple[str, ...]
    source_slug: str

    @property
    def title(self) -> str:
        return f"{self.source}, {size_in_words(self.size)}"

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

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        methods: Sequence[Method],
        published: bool,
        group_sizes: Mapping[str, float] | None = None,
    ):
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
        sizes = group_sizes or {}
        for source, slug in _slugs(list(runs["source"].unique())).items():
            of_source = self.summary[self.summary["source"] == source]
            for size in sorted(
                of_source["samples_per_group"].unique(), key=lambda label: sizes.get(label, math.inf)
            ):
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
        """The table's methods by their mean of `column`. Those without a value follow, and then baselines."""
        means = table.groupby("method")[column].mean()
        means = means.reindex([method for method in self.methods if method in means.index])
        ordered = means.sort_values(ascending=ascending, kind="stable").index
        return sorted(ordered, key=lambda method: self.methods[method].is_baseline)

    def order(self, view: View, among: pd.DataFrame | None = None) -> list[str]:
        """Methods by verdict, with both grades of holding together, and then by recall.

        With the table `among`, only those that have a row of it in this view.
        """
        verdicts = self.overall_verdicts(view)

        def place(method: str) -> tuple[bool, int]:
            verdict = verdicts.get(method, Verdict.NOT_SCORED)
            grade = 0 if verdict in HOLDING else list(Verdict).index(verdict)
            return self.methods[method].is_baseline, grade

        present = set(view.of(self.summary if among is None else among)["method"])
        by_recall = self.order_by(view.of(self.summary), "tpr", ascending=False)
        return sorted((method for method in by_recall if method in present), key=place)

    def figure(
        self,
        name: str,
        title: str,
        caption: str,
        plot: Callable[..., list[Axes]],
        table: pd.DataFrame,
        view: View,
        order: Sequence[str] | None = None,
    ) -> Figure:
        """Return the figure that `plot` draws of the view's rows of `table`, by default in `self.order`."""
        shown = self.order(view) if order is None else order
        return self.footnoted(view.name(name), title, view.title, caption, plot, view.of(table), shown)

    def footnoted(
        self,
        name: str,
        title: str,
        subject: str,
        caption: str,
        plot: Callable[..., list[Axes]],
        table: pd.DataFrame,
        order: Sequence[str],
    ) -> Figure:
        """Return a figure that names its `subject` and explains its marks, for use away from the page."""
        labels = {method: self.labels[method] for method in order}
        footnote = ". ".join(filter(None, [subject, key_to_marks(labels.values())]))

        def draw() -> list[Axes]:
            panels = plot(table, methods=labels)
            figure_of(panels).supxlabel(textwrap.fill(footnote, 150), fontsize="small", color=GREY)
            return panels

        return Figure(name, f"{title}: {subject}", caption, draw)
