"""The report on methods' results for a real study."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from circdem.evaluation import MAIN_ALPHA, is_significant
from circdem.methods.catalogue import Method
from circdem.plots.counts import HEATMAP_ROWS, heatmap, sample_counts
from circdem.plots.results import circle_against_host, ma, overlap, volcano
from circdem.plots.tables import feature_labels, indexed
from circdem.report.blocks import Block, Explorer, Figure, Paragraph, Result, Section, Table, notes_section
from circdem.report.explorer import in_reading_order
from circdem.report.terms import SIMULATORS, simulators_in_words

# A figure costs about half a second, so only so many result tables get figures.
MOST_DRAWN = 4
FEWEST_LISTED, MOST_LISTED = 10, 100
POINTS = f"A point is a circRNA, coloured if its adjusted p-value is at most {MAIN_ALPHA}."


@dataclass(frozen=True, eq=False)
class TestResults:
    """What the methods gave for one hypothesis.

    Attributes
    ----------
    name
        The test's name, such as ``day7_vs_day1``.
    hypothesis
        The hypothesis in words.
    tables
        The published table of each method, by its id. ``log2fc`` is missing for a joint test.
    failures
        A sentence on each method that gave no table, by its id.
    prefix
        ``""`` or ``"day7_vs_day1/"``: a table's file is ``prefix + id + ".csv"``.
    """

    __test__ = False

    name: str
    hypothesis: str
    tables: Mapping[str, pd.DataFrame]
    failures: Mapping[str, str]
    prefix: str


def _file_name(test: TestResults, name: str) -> str:
    return test.prefix.replace("/", "-") + name


def _has(table: pd.DataFrame, column: str) -> bool:
    return column in table and bool(table[column].notna().any())


def _titled(plot: Callable[[pd.DataFrame], Axes], table: pd.DataFrame, hypothesis: str) -> Axes:
    """Draw the plot under its hypothesis, so that the direction is known away from the page too."""
    ax = plot(table)
    even_width = min(58, len(hypothesis) // (len(hypothesis) // 58 + 1) + 8)
    ax.set_title(textwrap.fill(hypothesis, even_width, max_lines=4), fontsize="small")
    return ax


def _point_figures(test: TestResults, method: Method, counts: pd.DataFrame) -> list[Block]:
    table = test.tables[method.id]
    if not _has(table, "log2fc"):
        return []
    if table.filter(regex="^mean_count").columns.empty:
        table = table.assign(mean_count=table["feature_id"].map(counts.mean(axis=1)))
    edge = "An open marker lies beyond the axis, as when one group has no reads."
    plots = [
        ("volcano", "Volcano plot", f"{POINTS} The most significant are named. {edge}", volcano),
        ("ma", "MA plot", f"{POINTS} Large fold changes at low counts are mostly noise.", ma),
    ]
    if method.measure == "abundance" and _has(table, "host_log2fc"):
        caption = "A circRNA on the dashed line changes as its host does. "
        caption += "Colour marks a significant change of their ratio." if "ratio_padj" in table else POINTS
        plots.append(("host", "circRNA against host", caption, circle_against_host))
    return [
        Figure(
            _file_name(test, f"{method.id}-{name}"),
            f"{title}: {method.label}",
            caption,
            partial(_titled, plot, table, test.hypothesis),
        )
        for name, title, caption, plot in plots
    ]


def _top_counts(hit: pd.DataFrame, counts: pd.DataFrame, samples: pd.DataFrame) -> Axes:
    ax = sample_counts(counts, samples, hit.index[0])
    ax.set_title(feature_labels(hit)[0])
    return ax


def _count_figures(
    test: TestResults, method: Method, counts: pd.DataFrame, samples: pd.DataFrame, with_top_hit: bool
) -> list[Block]:
    table = test.tables[method.id]
    hits = table[is_significant(table)].sort_values(["padj", "pvalue"])
    figures: list[Block] = []
    if len(hits) > 1:
        which = f"The {HEATMAP_ROWS} most significant of" if len(hits) > HEATMAP_ROWS else "All"
        figures.append(
            Figure(
                _file_name(test, f"{method.id}-heatmap"),
                f"Heatmap: {method.label}",
                f"{which} {len(hits):,} significant circRNAs. A cell is log2(1 + normalised count) minus the "
                "mean of its row. The rows were chosen for differing, so the pattern is no new evidence.",
                partial(heatmap, hits, counts, samples),
            )
        )
    if with_top_hit and len(hits):
        pairs = " Lines join the samples of one subject." if "subject" in samples else ""
        figures.append(
            Figure(
                _file_name(test, f"{method.id}-top-counts"),
                f"The most significant circRNA: {method.label}",
                f"A point is a sample, and a bar the group's mean.{pairs}",
                partial(_top_counts, indexed(hits, "feature_id").head(1), counts, samples),
            )
        )
    return figures


def _top_table(test: TestResults, method: Method) -> Table:
    table = test.tables[method.id]
    significant = int(is_significant(table).sum())
    top = table.sort_values(["padj", "pvalue"]).head(min(max(significant, FEWEST_LISTED), MOST_LISTED))
    caption = (
        f"The {len(top):,} most significant of {len(table):,} circRNAs, of which {significant:,} have an "
        f"adjusted p-value (padj) of at most {MAIN_ALPHA}. The method's CSV file has them all."
    )
    rows = top[in_reading_order(top)]
    return Table(_file_name(test, f"{method.id}-top"), f"Top results: {method.label}", caption, rows, True)


def _overlap_blocks(test: TestResults, drawn: bool) -> list[Block]:
    calls = {method: is_significant(indexed(table, "feature_id")) for method, table in test.tables.items()}
    called = pd.DataFrame(calls).eq(True).astype(int)
    shared = (called.T @ called).rename_axis("method").reset_index()
    caption = (
        "The number of circRNAs that both methods call; the diagonal holds each method's own. "
        "Choosing a method by how much it finds here inflates false discoveries: 'circdem advise' chooses "
        "without looking."
    )
    name, title = _file_name(test, "overlap"), "Overlap between methods"
    figure = [Figure(name, title, caption, partial(overlap, shared))] if drawn else []
    return [*figure, Table(name, title, caption, shared, folded=True)]


def result_sections(
    tests: Sequence[TestResults],
    methods: Sequence[Method],
    normalised_counts: pd.DataFrame,
    samples: pd.DataFrame,
) -> list[Section]:
    """Return the section that searches all results, and a section of figures for each test.

    Figures are drawn for `MOST_DRAWN` tables: the first method's of each test, then the second's, and so on.
    """
    counts = indexed(normalised_counts, "feature_id")
    finished = {test: [method for method in methods if method.id in test.tables] for test in tests}
    places = {(test, method.id): place for test in tests for place, method in enumerate(finished[test])}
    drawn = sorted(places, key=places.__getitem__)[:MOST_DRAWN]
    results = [
        Result(
            _file_name(test, method.id),
            f"{test.name}: {method.label}" if len(tests) > 1 else method.label,
            test.hypothesis,
            test.tables[method.id],
        )
        for test in tests
        for method in finished[test]
    ]
    sections = [Section("All results", [Explorer(results, counts, samples)])] if results else []
    for test in tests:
        shown = [method for method in finished[test] if (test, method.id) in drawn]
        blocks: list[Block] = [Paragraph(test.hypothesis)]
        blocks += [Paragraph(text, f"{method} gave no result.") for method, text in test.failures.items()]
        for method in shown:
            blocks += _point_figures(test, method, counts)
            if method is shown[0]:
                blocks += _count_figures(test, method, counts, samples, with_top_hit=len(tests) == 1)
        if others := [method.id for method in finished[test] if method not in shown]:
            text = f"No figures were drawn for {', '.join(others)}; circdem.plots draws them from the tables."
            blocks.append(Paragraph(text, small=True))
        if len(test.tables) > 1:
            blocks += _overlap_blocks(test, drawn=len(tests) == 1)
        blocks += [_top_table(test, method) for method in shown or finished[test][:1]]
        sections.append(Section(test.name if len(tests) > 1 else "Figures", blocks))
    return sections


def _answer_paragraphs(answer: Sequence[str], tests: Sequence[TestResults]) -> list[Paragraph]:
    """Set the first sentence in bold, and each that states a hypothesis. The others are listed under them."""
    groups: list[list[str]] = []
    for sentence in answer:
        if not groups or any(sentence.endswith(test.hypothesis) for test in tests):
            groups.append([])
        groups[-1].append(sentence)
    return [Paragraph("", lead, points) for lead, *points in groups]


def _summary_table(summary: pd.DataFrame, tests: Sequence[TestResults]) -> Table:
    counted = []
    for test in tests:
        for method, table in test.tables.items():
            row = {"test": test.name, "method": method, "untested": table["padj"].isna().sum()}
            if _has(table, "log2fc"):
                changes = table.loc[is_significant(table), "log2fc"]
                row |= {"up": (changes > 0).sum(), "down": (changes < 0).sum()}
            counted.append(row)
    numbers = ["up", "down", "untested"]
    rows = summary.merge(
        pd.DataFrame(counted, columns=["test", "method", *numbers]), "left", ["test", "method"]
    )
    rows = rows.astype(dict.fromkeys(["significant", *numbers], "Int64"))
    caption = (
        f"Significant means an adjusted p-value of at most {MAIN_ALPHA}. null_calls is the method's mean "
        "number of calls on simulations of this design in which nothing changed."
    )
    columns = ["test", "method", "significant", "up", "down", "null_calls", "untested"]
    return Table("methods", "What each method finds", caption, rows[columns])


def _method_in_words(method: Method) -> str:
    parts = [f"{method.label} ({method.id}).", method.summary, f"Adjustment: {method.adjustment}."]
    if method.implementation == "independent":
        parts.append("This is an independent implementation, not the authors' package.")
    if method.successor:
        parts.append(f"Superseded by {method.successor}.")
    return " ".join(filter(None, [*parts, method.defect, method.citation]))


def analysis_sections(
    *,
    answer: Sequence[str],
    summary: pd.DataFrame,
    tests: Sequence[TestResults],
    methods: Sequence[Method],
    normalised_counts: pd.DataFrame,
    samples: pd.DataFrame,
    setup: Sequence[str],
    methods_paragraph: str,
    extra: Sequence[Section] = (),
    notes: Sequence[str] = (),
) -> list[Section]:
    """Return the report of ``analyse``: the answer, the results, `extra`, the methods, and the notes.

    `answer` holds the leading sentences, and `summary` is ``summary.csv``. `samples` has the user's labels.
    `setup` states the formula, filter, normalisation and depths.
    """
    named = [name for name in SIMULATORS if name in " ".join([*answer, *setup, methods_paragraph])]
    described = [
        Paragraph("", "The analysis.", setup),
        Paragraph(simulators_in_words(named), small=True),
        Paragraph(
            "", "The methods." if len(methods) > 1 else "The method.", list(map(_method_in_words, methods))
        ),
        Paragraph(methods_paragraph, "For your methods section."),
    ]
    return [
        Section("The answer", [*_answer_paragraphs(answer, tests), _summary_table(summary, tests)]),
        *result_sections(tests, methods, normalised_counts, samples),
        *extra,
        Section("How it was done", described),
        notes_section(notes),
    ]
