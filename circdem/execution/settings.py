"""How and where methods run, for every command."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field

from circdem.core.declarations import Declared, Name, as_list
from circdem.core.limits import Limits

# A job may use 4 GB, so more than this by default could exhaust a laptop or annoy a login node.
MAX_DEFAULT_WORKERS = 4

RuntimeName = Literal["auto", "docker", "podman", "apptainer", "host"]


class SlurmSettings(Declared):
    partition: Name | None = None
    account: Name | None = None
    time_minutes: int = Field(default=240, ge=1)
    memory_mb: int | None = Field(default=None, ge=1)
    shard_minutes: float = Field(default=30, gt=0)


class Execution(Declared):
    """The settings that a configuration file can hold."""

    runtime: RuntimeName = "auto"
    limits: Limits = Limits()
    tools: Annotated[tuple[Path, ...], BeforeValidator(as_list)] = ()
    images_lock: Path | None = None
    slurm: SlurmSettings = SlurmSettings()

    def overridden(self, overrides: dict[str, Any]) -> Self:
        """With the command line's options: None is 'not given', and a block keeps its other keys."""
        changes = {}
        for key, value in overrides.items():
            if isinstance(value, dict):
                given = {name: item for name, item in value.items() if item is not None}
                changes[key] = getattr(self, key).model_dump() | given
            elif value is not None:
                changes[key] = value
        return self.replace(**changes)


@dataclass(frozen=True)
class RunOptions:
    """Choices of one invocation, which change no result."""

    workers: int | None = None
    slurm: bool = False
    retry_failed: bool = False
    dry_run: bool = False
    quiet: bool = False


def default_workers() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MAX_DEFAULT_WORKERS)
