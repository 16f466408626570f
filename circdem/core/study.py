"""A count matrix with its two groups, real or simulated."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from circdem.core.keys import key_of

Kind = Literal["signal", "no_signal"]
GroupSizes = tuple[int, int]

MIN_DETECTIONS = 3


@dataclass(frozen=True, eq=False)
class Study:
    """Two groups of samples, ready to analyse or to simulate from.

    Attributes
    ----------
    counts
        Whole numbers; the index is ``feature_id`` and the columns are samples.
    samples
        Indexed by ``sample_id``, in the order of the columns of `counts`. ``condition`` is ``A`` (the
        reference) or ``B``. ``library_size`` and ``subject`` are there if the sheet gave them, and the
        sheet's other columns keep their names.
    group_names
        What the user calls A and B.
    annotations
        Text columns that stood beside the samples, indexed like `counts`.
    notes
        What the reader did that the user should hear about, one sentence each.
    """

    counts: pd.DataFrame
    samples: pd.DataFrame
    group_names: tuple[str, str] = ("A", "B")
    annotations: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: tuple[str, ...] = ()

    @property
    def sizes(self) -> GroupSizes:
        in_b = int((self.samples["condition"] == "B").sum())
        return len(self.samples) - in_b, in_b

    @cached_property
    def key(self) -> str:
        """A fingerprint of what was read, so that saving a file another way reruns nothing."""
        counts = hashlib.sha256(np.ascontiguousarray(self.counts.to_numpy(), dtype="<i8").data).hexdigest()
        used = self.samples.filter(regex=r"^(condition|library_size|subject|covariate_\d+)$")
        return key_of(counts, self.counts.index.tolist(), used.to_csv(lineterminator="\n"), self.group_names)


@dataclass(frozen=True, eq=False)
class Simulation:
    """One simulated matrix after the detection filter, with its rows shuffled.

    `counts` and `samples` are shaped as in `Study`. `truth` is indexed like `counts` and has ``is_de``,
    ``log2fc`` (B over A; 0 if unchanged, NaN where the simulator cannot know it) and ``source_feature``.
    `linear` is shaped like `counts`, if the source has linear counts. The fields name the stored files.
    """

    counts: pd.DataFrame
    samples: pd.DataFrame
    truth: pd.DataFrame
    linear: pd.DataFrame | None = None


def detected(counts: pd.DataFrame, min_samples: int = MIN_DETECTIONS) -> pd.Series:
    """Which features are non-zero in at least `min_samples` samples."""
    return (counts > 0).sum(axis=1) >= min_samples


def sizes_label(sizes: Sequence[int]) -> str:
    """Return ``5`` for equal groups, and ``6v9`` for unequal ones."""
    return str(sizes[0]) if len(set(sizes)) == 1 else "v".join(map(str, sizes))
