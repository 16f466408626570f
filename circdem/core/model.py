"""A linear model and one hypothesis, in the neutral names that methods and simulators see.

A *neutral sample table* has a row per sample. ``condition`` is ``A`` (the reference), ``B``, ``C`` and so
on. ``subject`` is ``L1``, ``L2``, ... Each other variable is a column ``covariate_<n>`` of such labels or of
standardised numbers. ``library_size`` is there if the sheet has it.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

HypothesisKind = Literal["contrast", "any_difference", "slope", "interaction"]
Term = tuple[str, ...]

# That of R's qr().
RANK_TOLERANCE = 1e-7


def is_factor(column: pd.Series) -> bool:
    return not pd.api.types.is_numeric_dtype(column)


def levels_of(column: Iterable[str]) -> list[str]:
    """Return neutral labels or names in their order, in which ``L2`` comes before ``L10``."""
    return sorted(set(column), key=lambda label: (len(label), label))


def has_full_rank(matrix: pd.DataFrame | np.ndarray) -> bool:
    return bool(np.linalg.matrix_rank(np.asarray(matrix), rtol=RANK_TOLERANCE) == matrix.shape[1])


@dataclass(frozen=True)
class Model:
    """The terms that are fitted beside the intercept, and what is tested. The default is B against A.

    Attributes
    ----------
    terms
        Each is one column of a neutral sample table, or several for their interaction.
    tested
        The term that the hypothesis is about.
    levels
        For a contrast, two levels of that term: the fold change is the second over the first.
    """

    terms: tuple[Term, ...] = (("condition",),)
    kind: HypothesisKind = "contrast"
    tested: Term = ("condition",)
    levels: tuple[str, ...] = ("A", "B")

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for term in self.terms for name in term))

    @property
    def is_additive(self) -> bool:
        return all(len(term) == 1 for term in self.terms)

    def matrix(self, samples: pd.DataFrame) -> pd.DataFrame:
        """Return the model matrix in treatment coding: a row per sample, and columns ``x1``, ``x2``, ..."""
        values = self._encode(samples)[0]
        return pd.DataFrame(values, samples.index, _numbered("x", values.shape[1]))

    def contrast(self, samples: pd.DataFrame) -> pd.DataFrame:
        """Return the weights ``C`` of the null hypothesis ``C' beta = 0``, with a row per column of `matrix`.

        A contrast is the mean change of the samples' rows when all move from its first level to its second,
        and a slope the mean change when all gain one unit. So if the term is also part of an interaction,
        its effect is averaged over the samples. Any difference has a column for each level against the
        first, and an interaction one for each of its coefficients.
        """
        if self.kind == "interaction":
            values, columns = self._encode(samples)
            weights = np.eye(values.shape[1])[:, columns[frozenset(self.tested)]]
        else:
            (name,) = self.tested
            settings = (0.0, 1.0) if self.kind == "slope" else self.levels or levels_of(samples[name])
            moved = pd.concat([samples, *(samples.assign(**{name: value}) for value in settings)])
            means = self._encode(moved)[0].reshape(len(settings) + 1, len(samples), -1).mean(axis=1)
            weights = (means[2:] - means[1]).T.round(12) + 0.0
        return pd.DataFrame(weights, _numbered("x", len(weights)), _numbered("c", weights.shape[1]))

    def blocks(self, samples: pd.DataFrame) -> np.ndarray:
        """Return a number per sample, equal for samples that agree in every factor that is not tested."""
        factors = [name for name in self.variables if name not in self.tested and is_factor(samples[name])]
        return samples.groupby(factors).ngroup().to_numpy() if factors else np.zeros(len(samples), dtype=int)

    def two_group_view(self, samples: pd.DataFrame) -> pd.DataFrame:
        """Return the contrast's two groups, as ``A`` and ``B``, for a method without contrasts.

        A variable that has one value among them is left out.
        """
        view = samples[samples["condition"].isin(self.levels)]
        view = view.assign(condition=view["condition"].map(dict(zip(self.levels, "AB", strict=True))))
        return view.drop(columns=[name for name in self.variables if view[name].nunique() == 1])

    def _encode(self, samples: pd.DataFrame) -> tuple[np.ndarray, dict[frozenset[str], list[int]]]:
        """Return the model matrix, and the positions of each term's columns."""
        # It is slow to import, and the command line's help does without.
        import formulaic

        data = {
            name: pd.Categorical(column, levels_of(column)) if is_factor(column) else column.to_numpy(float)
            for name, column in samples[list(self.variables)].items()
        }
        formula = " + ".join(["1", *(":".join(term) for term in self.terms)])
        matrix = formulaic.model_matrix(formula, pd.DataFrame(data), output="numpy", context={})
        columns = {
            frozenset(factor.expr for factor in term.factors): list(positions)
            for term, positions in matrix.model_spec.term_indices.items()
        }
        return np.asarray(matrix, dtype=float), columns


def _numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]
