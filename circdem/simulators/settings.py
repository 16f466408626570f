"""The ``simulation:`` block of a configuration."""

from typing import Literal

from pydantic import Field, field_validator

from circdem.core.declarations import Declared

MAX_LOG2FC = 20


class SimulationSettings(Declared):
    """What can be varied in the simulators. Each simulator's `settings_used` names those that it reads."""

    changed_share: float = Field(default=0.1, gt=0, lt=1)
    log2fc_range: tuple[float, float] = (1.0, 3.0)
    max_dispersion: float = Field(default=100.0, ge=1, le=10_000)
    simseq_form: Literal["sound", "published"] = "sound"
    spsimseq_features: int | None = Field(default=None, ge=10, strict=True)

    @field_validator("log2fc_range")
    @classmethod
    def _check_log2fc_range(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if not 0 < bounds[0] <= bounds[1] <= MAX_LOG2FC:
            raise ValueError(
                f"give [smallest, largest], both above 0 and at most {MAX_LOG2FC}. Signs are drawn at random."
            )
        return bounds
