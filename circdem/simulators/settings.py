"""The ``simulation:`` block of a configuration."""

from collections.abc import Iterable
from typing import Literal, get_args

from pydantic import Field, field_validator

from circdem.core.declarations import Declared

ChangedLayer = Literal["circle", "linear", "both"]

MAX_LOG2FC = 20
# Stored matrices were keyed without these, so they enter a key only where they differ from their defaults.
KEYED_IF_CHANGED = ("upward_share", "changed_layers")


class SimulationSettings(Declared):
    """What can be varied in the simulators. Each simulator's `settings_used` names those that it reads."""

    changed_share: float = Field(default=0.1, gt=0, lt=1)
    log2fc_range: tuple[float, float] = (1.0, 3.0)
    max_dispersion: float = Field(default=100.0, ge=1, le=10_000)
    simseq_form: Literal["sound", "published"] = "sound"
    spsimseq_features: int | None = Field(default=None, ge=10, strict=True)
    upward_share: float = Field(default=0.5, ge=0, le=1)
    changed_layers: tuple[ChangedLayer, ...] = Field(default=get_args(ChangedLayer), min_length=1)

    def keyed(self, names: Iterable[str]) -> dict[str, object]:
        """Return the named settings as they enter the key of a stored matrix."""
        fields = type(self).model_fields
        at_default = {name for name in KEYED_IF_CHANGED if getattr(self, name) == fields[name].default}
        return self.model_dump(mode="json", include=set(names) - at_default)

    @field_validator("changed_layers")
    @classmethod
    def _order_changed_layers(cls, layers: tuple[ChangedLayer, ...]) -> tuple[ChangedLayer, ...]:
        return tuple(layer for layer in get_args(ChangedLayer) if layer in layers)

    @field_validator("log2fc_range")
    @classmethod
    def _check_log2fc_range(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if not 0 < bounds[0] <= bounds[1] <= MAX_LOG2FC:
            raise ValueError(
                f"give [smallest, largest], both above 0 and at most {MAX_LOG2FC}. Signs are drawn at random."
            )
        return bounds
