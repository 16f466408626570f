"""Preparing a real study for testing, and turning a method's result into a biologist's table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from circdem.core.errors import InputError
from circdem.core.study import MIN_DETECTIONS, Study, detected
from circdem.evaluation import MAIN_ALPHA
from circdem.inputs import with_design
from circdem.methods.catalogue import SETS, Capability, Catalogue, Method

_OPTION_OF: dict[Capability, str] = {
    "paired": "--paired",
    "covariates": "--covariates",
    "library_sizes": "--library-sizes",
}


@dataclass(frozen=True)
class Design:
    """What a test is asked to use beside the two groups, and which features it sees."""

    paired: bool = False
    covariates: tuple[str, ...] = ()
    library_sizes: bool = False
    min_samples: int = MIN_DETECTIONS

    def unsupported_by(self, method: Method) -> list[str]:
        """The options that were given and that the method would have to ignore."""
        return [
            option
            for name, option in _OPTION_OF.items()
            if getattr(self, name) and name not in method.supports
        ]


@dataclass(frozen=True, eq=False)
class Prepared:
    """`study` is what methods see; of its sheet's optional columns, they are asked to use `columns`."""

    study: Study
    design: Design
    columns: tuple[str, ...]
    features_removed: int

    @property
    def direction(self) -> str:
        (reference, other), (in_a, in_b) = self.study.group_names, self.study.sizes
        return f"log2fc is {other} ({in_b} samples) over the reference {reference} ({in_a} samples)."

    @property
    def filtering(self) -> str:
        return (
            f"{len(self.study.counts):,} features are tested; the filter removed {self.features_removed:,} "
            f"that are non-zero in fewer than {self.design.min_samples} samples."
        )


def prepare(study: Study, design: Design) -> Prepared:
    designed = with_design(
        study, paired=design.paired, covariates=design.covariates, library_sizes=design.library_sizes
    )
    columns = tuple(designed.samples.columns.drop("condition"))
    # A method that cannot work without library sizes gets them unasked.
    samples = designed.samples.assign(**study.samples.filter(["library_size"]))
    kept = detected(study.counts, design.min_samples)
    if not kept.any():
        raise InputError(f"No feature is non-zero in {design.min_samples} or more samples.")
    counts = study.counts[kept]
    if len(empty := counts.columns[counts.sum() == 0]):
        raise InputError(
            f"Sample {empty[0]!r} has no read in any feature that is non-zero in {design.min_samples} "
            "or more samples. Check that its features are named like the others', or leave it out."
        )
    filtered = replace(
        designed, counts=counts, samples=samples, annotations=study.annotations.reindex(counts.index)
    )
    return Prepared(filtered, design, columns, int((~kept).sum()))


def choose_methods(catalogue: Catalogue, names: Sequence[str], design: Design) -> list[Method]:
    """A named method must suit the design. A set yields those that do, and no superseded one."""
    named = catalogue.select(name for name in names if name.strip().lower() not in SETS)
    for method in named:
        if options := design.unsupported_by(method):
            able = [other.id for other in catalogue.select(["default"]) if not design.unsupported_by(other)]
            raise InputError(f"{method.id} cannot use {' or '.join(options)}. These can: {', '.join(able)}.")
    chosen = [
        method
        for method in catalogue.select(names)
        if method in named or not (method.successor or method.is_baseline or design.unsupported_by(method))
    ]
    if not chosen:
        raise InputError("Name at least one method that suits the design. 'circdem methods' lists them.")
    return chosen


def called(result: pd.DataFrame) -> pd.Series:
    return result["padj"] <= MAIN_ALPHA


def results_table(study: Study, result: pd.DataFrame) -> pd.DataFrame:
    """The contract's four columns, each group's mean count and detections, then the user's annotations."""
    groups = {
        name: study.counts.loc[:, (study.samples["condition"] == code).to_numpy()]
        for name, code in zip(study.group_names, "AB", strict=True)
    }
    means = {f"mean_count_{name}": counts.mean(axis=1) for name, counts in groups.items()}
    detections = {f"detected_in_{name}": (counts > 0).sum(axis=1) for name, counts in groups.items()}
    table = pd.concat([result, pd.DataFrame(means | detections)], axis=1)
    taken = {"feature_id", *table.columns}
    annotations = study.annotations.rename(columns=lambda name: f"input_{name}" if name in taken else name)
    return pd.concat([table, annotations], axis=1).rename_axis("feature_id").reset_index()
