"""What one job may use."""

from pydantic import Field

from circdem.core.declarations import Declared


class Limits(Declared):
    seconds: float = Field(default=3600, gt=0, allow_inf_nan=False)
    memory_mb: int = Field(default=4096, ge=100)
