"""A benchmark's configuration file; docs/reference/benchmark.md lists the keys."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, model_validator

from circdem.core.declarations import Declared, Name, as_list, validate
from circdem.core.study import GroupSizes, Kind, sizes_label
from circdem.description.filters import LabelBlindFilter
from circdem.errors import did_you_mean
from circdem.execution.settings import Execution
from circdem.inputs.design import DesignOptions
from circdem.simulators import SIMULATORS, SimulationSettings
from circdem.simulators.scenario import AS_GIVEN

MAX_GROUP_SIZE = 1000
MAX_SIMULATIONS = 10_000


def _parse_sizes(value: Any) -> Any:
    if value == AS_GIVEN:
        return None
    if not (written := re.fullmatch(r"(\d+)(?:\s*v\s*(\d+))?", str(value).strip().lower())):
        raise ValueError(f"{value!r} is not a group size. Write 5, 6v9 for unequal groups, or {AS_GIVEN}.")
    sizes = int(written[1]), int(written[2] or written[1])
    if not all(2 <= size <= MAX_GROUP_SIZE for size in sizes):
        raise ValueError(f"a group needs from 2 to {MAX_GROUP_SIZE} samples, not {value}.")
    return sizes


def _known_simulator(name: str) -> str:
    if name not in SIMULATORS:
        raise ValueError(f"unknown simulator {name!r}.{did_you_mean(name, SIMULATORS)}")
    return name


def _without_repeats(values: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(values))


Sizes = Annotated[
    GroupSizes | None,
    BeforeValidator(_parse_sizes),
    PlainSerializer(lambda sizes: sizes_label(sizes) if sizes else AS_GIVEN),
]
SimulatorName = Annotated[str, AfterValidator(_known_simulator)]
_ONE_OR_MORE = Field(min_length=1), BeforeValidator(as_list), AfterValidator(_without_repeats)


_DESIGN_KEYS = DesignOptions.model_fields.keys() - {"reference", "compare"}


class Download(Declared):
    url: str = Field(pattern=r"^https?://")
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")


class SourceSettings(DesignOptions):
    name: Name
    counts: Path | Download | None = None
    samples: Path | Download | None = None
    groups: dict[Name, tuple[Name, ...]] | None = None
    linear: Path | Download | None = None
    genes: Path | Download | None = None
    gtf: Path | None = None
    format: str | None = None
    columns: str | None = None
    keep_shallow: bool = False
    simulators: Annotated[tuple[SimulatorName, ...], *_ONE_OR_MORE] | None = None

    @model_validator(mode="before")
    @classmethod
    def _explain_bad_downloads(cls, values: Any) -> Any:
        """Left to pydantic, the first complaint would be that a download is not a path."""
        for key in ("counts", "samples", "linear", "genes"):
            if isinstance(values, dict) and isinstance(values.get(key), dict):
                validate(Download, values[key], f"The {key} of source {values.get('name')!r}")
        return values

    @model_validator(mode="after")
    def _has_one_sheet(self) -> Self:
        if (self.samples is None) == (self.groups is None):
            raise ValueError("give either 'samples' (a sample sheet) or 'groups'.")
        return self

    @property
    def has_design(self) -> bool:
        """Whether a key asks for more than two plain groups."""
        return bool(self.model_dump(exclude_defaults=True).keys() & _DESIGN_KEYS)


class Configuration(Execution):
    seed: int = Field(default=1, ge=0)
    sources: tuple[SourceSettings, ...] = Field(min_length=1)
    filter: LabelBlindFilter = "unfiltered"
    simulators: Annotated[tuple[SimulatorName, ...], *_ONE_OR_MORE] = ("thinning", "negbin")
    simulation: SimulationSettings = SimulationSettings()
    samples_per_group: Annotated[tuple[Sizes, ...], *_ONE_OR_MORE] = ((3, 3), (5, 5))
    kinds: Annotated[tuple[Kind, ...], *_ONE_OR_MORE] = ("signal", "no_signal")
    replicates: int = Field(default=30, ge=1, le=MAX_SIMULATIONS, strict=True)
    methods: Annotated[tuple[str, ...], *_ONE_OR_MORE] = ("default",)
    skip_unavailable: bool = False
    published_definitions: bool = False

    @model_validator(mode="after")
    def _sources_fit_together(self) -> Self:
        names = [source.name for source in self.sources]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two sources are named {repeated[0]!r}.")
        if len({source.measure for source in self.sources}) > 1:
            raise ValueError("ratio and abundance are different questions, so each needs its own benchmark.")
        return self

    def with_paths(self, change: Callable[[Path], Path]) -> Self:
        def changed(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: changed(item) for key, item in value.items()}
            if isinstance(value, list | tuple):
                return [changed(item) for item in value]
            return change(value) if isinstance(value, Path) else value

        return self.replace(**changed(self.model_dump()))

    def as_written_in(self, folder: Path) -> dict[str, Any]:
        """Every setting, with paths as a file in `folder` would give them."""
        return self.with_paths(lambda path: Path(os.path.relpath(path, folder))).model_dump(mode="json")


def parse_configuration(content: Any, origin: Path) -> Configuration:
    folder = origin.absolute().parent
    return validate(Configuration, content, origin).with_paths(
        lambda path: (folder / path.expanduser()).resolve()
    )
