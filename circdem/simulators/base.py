"""What all simulators share: the source filter, the checks on a source, and the last steps of a draw."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from circdem.core.study import MIN_DETECTIONS, GroupSizes, Kind, Simulation, Study, detected
from circdem.errors import InputError
from circdem.simulators.settings import SimulationSettings

MIN_FEATURES = 10
MIN_GROUP_SIZE = 2


@dataclass(frozen=True, eq=False)
class RawMatrix:
    """A simulated matrix before its rows are filtered and shuffled.

    Attributes
    ----------
    source_rows, log2fc
        Per row: its position in the filtered source, and its effect (0 if none, NaN if of unknown size).
    source_columns, in_b
        Per column: the position of the real sample behind it, and whether it is in group B.
    """

    counts: np.ndarray
    source_rows: np.ndarray
    log2fc: np.ndarray
    source_columns: np.ndarray
    in_b: np.ndarray


class Simulator(ABC):
    """Fitted once to a source, then drawn from any number of times."""

    version: ClassVar[int]
    """Part of every stored matrix's key: raise it whenever the same seed would give another matrix."""
    settings_used: ClassVar[tuple[str, ...]]
    fit_may_refuse: ClassVar[bool] = False
    """Whether only fitting can show that a source is unusable, so that a plan must try it."""

    def __init__(self, source: Study, settings: SimulationSettings) -> None:
        if problem := self._source_problem(source):
            raise InputError(problem)
        self.settings = settings
        self._samples = source.samples
        self._in_b = (source.samples["condition"] == "B").to_numpy()
        kept = self.kept(source)
        self._features = source.counts.index[kept]
        # Column-major, because normalising and resampling read whole samples.
        self._fit(np.asfortranarray(source.counts[kept].to_numpy(np.int64)))

    @classmethod
    def obstacle(cls, source: Study, sizes: GroupSizes) -> str | None:
        """Return why this source cannot supply groups of these sizes, as known before fitting."""
        return cls._size_problem(source.sizes, sizes) or cls._source_problem(source)

    @classmethod
    def caveat(cls, source: Study, sizes: GroupSizes) -> str | None:
        """Return what a reader of the results should know about how these sizes are supplied."""
        return None

    def draw(self, sizes: GroupSizes, kind: Kind, rng: np.random.Generator) -> Simulation:
        """Return one simulation, with the samples of A before those of B."""
        if problem := self._size_problem((int((~self._in_b).sum()), int(self._in_b.sum())), sizes):
            raise InputError(problem)
        changed_share = self.settings.changed_share if kind == "signal" else 0.0
        return self._finish(self.draw_raw(sizes, changed_share, rng), rng)

    @abstractmethod
    def draw_raw(self, sizes: GroupSizes, changed_share: float, rng: np.random.Generator) -> RawMatrix:
        """Return one matrix, before its rows are filtered and shuffled."""

    @abstractmethod
    def _fit(self, counts: np.ndarray) -> None:
        """Learn from the filtered source whatever its simulations share."""

    @staticmethod
    def _min_detections(samples: int) -> int:
        return MIN_DETECTIONS

    @staticmethod
    def _size_problem(available: GroupSizes, sizes: GroupSizes) -> str | None:
        return None

    @classmethod
    def kept(cls, source: Study) -> np.ndarray:
        """Return which of the source's features are simulated from."""
        return detected(source.counts, cls._min_detections(len(source.samples))).to_numpy()

    @classmethod
    def _source_problem(cls, source: Study) -> str | None:
        for name, size in zip(source.group_names, source.sizes, strict=True):
            if size < MIN_GROUP_SIZE:
                return f"Simulating needs {MIN_GROUP_SIZE} samples in each group, and {name!r} has {size}."
        kept = cls.kept(source)
        rule = f"non-zero in at least {cls._min_detections(len(source.samples))} samples"
        if kept.sum() < MIN_FEATURES:
            return (
                f"Simulating needs {MIN_FEATURES} features that are {rule}, and the source has {kept.sum()}."
            )
        for sample, column in source.counts.items():
            if not column.to_numpy()[kept].any():
                return f"Sample {sample!r} has no reads on the features that are {rule}. Leave it out."
        return None

    def _finish(self, raw: RawMatrix, rng: np.random.Generator) -> Simulation:
        columns = np.argsort(raw.in_b, kind="stable")
        samples = pd.DataFrame({"condition": np.where(raw.in_b[columns], "B", "A")})
        if "library_size" in self._samples:
            library_sizes = self._samples["library_size"].to_numpy()
            samples["library_size"] = library_sizes[raw.source_columns[columns]]
        truth = {
            "is_de": raw.log2fc != 0,
            "log2fc": raw.log2fc,
            "source_feature": self._features[raw.source_rows],
        }
        kept = np.count_nonzero(raw.counts, axis=1) >= MIN_DETECTIONS
        counts = raw.counts.take(columns, axis=1)
        return shuffled_simulation(counts, samples, pd.DataFrame(truth), kept, rng)


def shuffled_simulation(
    counts: np.ndarray,
    samples: pd.DataFrame,
    truth: pd.DataFrame,
    kept: np.ndarray,
    rng: np.random.Generator,
    linear: np.ndarray | None = None,
) -> Simulation:
    """Return the `kept` rows in random order as ``f1``, ``f2``, ..., with samples ``s1``, ``s2``, ..."""
    rows = rng.permutation(np.flatnonzero(kept))
    feature_ids = _numbered("f", len(rows), "feature_id")
    sample_ids = _numbered("s", len(samples), "sample_id")

    def table(values: np.ndarray) -> pd.DataFrame:
        return pd.DataFrame(values.take(rows, axis=0), feature_ids, sample_ids.rename(None), copy=False)

    return Simulation(
        table(counts),
        samples.set_axis(sample_ids),
        truth.iloc[rows].set_axis(feature_ids),
        None if linear is None else table(linear),
    )


def _numbered(prefix: str, count: int, name: str) -> pd.Index:
    return pd.Index([f"{prefix}{number}" for number in range(1, count + 1)], dtype="str", name=name)


def group_layout(sizes: GroupSizes) -> np.ndarray:
    """Return whether each simulated column is in group B."""
    return np.repeat([False, True], sizes)


def draw_depth_sources(available: int, wanted: int, rng: np.random.Generator) -> np.ndarray:
    """Return the real sample whose depth each simulated one gets, without repeats if there are enough."""
    return rng.choice(available, wanted, replace=wanted > available)
