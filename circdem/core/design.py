"""The user's experiment: its variables and formula, the hypotheses, and which features are tested."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass, field
from functools import cached_property
from itertools import count
from typing import Literal

import pandas as pd

from circdem.core.keys import key_of, table_key
from circdem.core.model import HypothesisKind, Model, Term, is_factor
from circdem.core.study import MIN_DETECTIONS, detected

Measure = Literal["abundance", "ratio"]


@dataclass(frozen=True)
class FeatureFilter:
    """Which features are tested. It does not look at the groups."""

    min_samples: int = MIN_DETECTIONS
    min_mean_count: float = 0.0

    def keep(self, counts: pd.DataFrame) -> pd.Series:
        """Return whether each feature is non-zero in `min_samples` samples and reaches `min_mean_count`."""
        return detected(counts, self.min_samples) & (counts.mean(axis=1) >= self.min_mean_count)

    def __str__(self) -> str:
        mean = f", with a mean count of at least {self.min_mean_count:g}" if self.min_mean_count else ""
        return f"non-zero in at least {self.min_samples} samples{mean}"


@dataclass(frozen=True)
class Hypothesis:
    """One test, in the user's names. `name` is safe as a folder's, such as ``day7_vs_day1``.

    A contrast has two `levels` of its `term`, and the fold change is the second over the first.
    """

    name: str
    kind: HypothesisKind
    term: Term
    levels: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Design:
    """What is fitted and tested.

    Attributes
    ----------
    variables
        A row per sample, and a column for ``condition`` and each other variable of the formula. A factor is
        categorical, with its reference level first. Any other column holds floats.
    terms
        The formula's terms: one variable each, or several for an interaction.
    library_sizes
        Reads per sample, if they are known. All methods normalise by them if `uses_library_sizes`.
    """

    variables: pd.DataFrame
    terms: tuple[Term, ...]
    hypotheses: tuple[Hypothesis, ...]
    feature_filter: FeatureFilter = field(default_factory=FeatureFilter)
    measure: Measure = "abundance"
    library_sizes: pd.Series | None = None
    uses_library_sizes: bool = False
    notes: tuple[str, ...] = ()

    @property
    def formula(self) -> str:
        def written(name: str) -> str:
            return name if name.isidentifier() else f"`{name}`"

        return "~ " + " + ".join(":".join(map(written, term)) for term in self.terms)

    @property
    def groups(self) -> list[str]:
        """The levels of ``condition``, the reference first."""
        return list(self.variables["condition"].cat.categories)

    @cached_property
    def neutral_names(self) -> dict[str, str]:
        numbers = count(1)
        return {
            name: name if name in ("condition", "subject") else f"covariate_{next(numbers)}"
            for name in self.variables.columns
        }

    @cached_property
    def neutral_samples(self) -> pd.DataFrame:
        """The neutral sample table of `circdem.core.model`."""
        columns = {"condition": self._neutral_column("condition")}
        if self.library_sizes is not None:
            columns["library_size"] = self.library_sizes.astype(float)
        columns |= {neutral: self._neutral_column(name) for name, neutral in self.neutral_names.items()}
        return pd.DataFrame(columns)

    def model(self, hypothesis: Hypothesis) -> Model:
        def neutral(term: Term) -> Term:
            return tuple(self.neutral_names[name] for name in term)

        levels = tuple(self._neutral_labels(hypothesis.term[0])[level] for level in hypothesis.levels)
        return Model(tuple(map(neutral, self.terms)), hypothesis.kind, neutral(hypothesis.term), levels)

    def slope_unit(self, hypothesis: Hypothesis) -> float:
        """Return the product of the tested numbers' standard deviations, which is 1 for factors.

        Methods fit standardised numbers, so their fold change over this is the one per unit of the user's.
        """
        return float(
            self.variables[list(hypothesis.term)].select_dtypes("number").std().to_numpy(float).prod()
        )

    def describe(self, hypothesis: Hypothesis) -> str:
        """Return the hypothesis in words, with what its fold change is."""
        first = hypothesis.term[0]
        quantity = "the ratio of circular to linear reads" if self.measure == "ratio" else "abundance"
        if hypothesis.kind == "contrast":
            sizes = self.variables[first].value_counts()
            below, above = (f"{level} ({sizes[level]} samples)" for level in hypothesis.levels)
            role = "the reference " if hypothesis.levels[0] == self._levels(first)[0] else ""
            what = f"{quantity} in " if self.measure == "ratio" else ""
            text = f"log2fc is {what}{above} over {role}{below}"
        elif hypothesis.kind == "any_difference":
            text = f"Tests for any difference in {quantity} between {', '.join(self._levels(first))}"
        elif hypothesis.kind == "slope":
            text = f"log2fc is the change in {quantity} per unit of {first}"
        else:
            return self._describe_interaction(hypothesis.term, quantity)
        partners = dict.fromkeys(
            name for term in self.terms if first in term for name in term if name != first
        )
        return text + (f", averaged over the samples' {' and '.join(partners)}." if partners else ".")

    def _describe_interaction(self, term: Term, quantity: str) -> str:
        *others, last = term
        text = f"Tests whether the effect of {last} on {quantity} depends on {' and '.join(others)}"
        if len(term) > 2 or any(len(self._levels(name)) > 2 for name in term):
            return f"{text}."
        step, effect = (
            " to ".join(self._levels(name)) or f"one value of {name} to the next higher by 1" for name in term
        )
        return f"{text}. log2fc is how much the change from {effect} grows from {step}."

    def _levels(self, name: str) -> list[str]:
        return list(self.variables[name].cat.categories) if is_factor(self.variables[name]) else []

    def _neutral_labels(self, name: str) -> dict[str, str]:
        return {
            level: _letters(number) if name == "condition" else f"L{number + 1}"
            for number, level in enumerate(self._levels(name))
        }

    def _neutral_column(self, name: str) -> pd.Series:
        column = self.variables[name]
        if is_factor(column):
            return column.astype(str).map(self._neutral_labels(name))
        # Rounded, so that the same numbers in another unit give the very same job.
        return ((column - column.mean()) / column.std()).round(10) + 0.0


def _letters(number: int) -> str:
    """Return ``A`` for 0, ``Z`` for 25 and ``AA`` for 26."""
    return (_letters(number // 26 - 1) if number >= 26 else "") + chr(ord("A") + number % 26)


@dataclass(frozen=True, eq=False)
class Pilot:
    """Real counts with one hypothesis, for a simulator that keeps their design.

    `samples` is a neutral sample table, and `counts` has passed `feature_filter`. Under the measure
    ``ratio``, `layers` has ``linear``.
    """

    counts: pd.DataFrame
    samples: pd.DataFrame
    model: Model = field(default_factory=Model)
    feature_filter: FeatureFilter = field(default_factory=FeatureFilter)
    measure: Measure = "abundance"
    layers: Mapping[str, pd.DataFrame] = field(default_factory=dict)

    @cached_property
    def key(self) -> str:
        tables = {"counts": self.counts, "samples": self.samples, **self.layers}
        settings = astuple(self.model), astuple(self.feature_filter), self.measure
        return key_of({name: table_key(table) for name, table in tables.items()}, settings)
