"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from circdem.core.names import as_names

if TYPE_CHECKING:
    from circdem.commands.sources import Source

_INPUT, _DESIGN, _RUNNING, _SLURM = "Input", "Design", "Running", "Slurm"

Counts = Annotated[
    Path | None,
    Option(help="The count matrix. Leave out if the sheet has a 'file' column.", rich_help_panel=_INPUT),
]
Samples = Annotated[Path, Option(help="The sample sheet.", rich_help_panel=_INPUT)]
Format = Annotated[
    str | None,
    Option("--format", help="The detector's format, if circdem asks for it.", rich_help_panel=_INPUT),
]
Reference = Annotated[
    str | None, Option(help="The group that fold changes are against.", rich_help_panel=_INPUT)
]
Compare = Annotated[
    str | None,
    Option(metavar="A,B", help="The two groups to compare, if there are more.", rich_help_panel=_INPUT),
]
Outdir = Annotated[Path, Option(help="The output folder. A run resumes from what it holds.")]

Paired = Annotated[
    bool, Option("--paired", help="Pair samples by the sheet's 'subject'.", rich_help_panel=_DESIGN)
]
Covariates = Annotated[
    str | None, Option(metavar="A,B", help="Columns of the sheet to adjust for.", rich_help_panel=_DESIGN)
]
LibrarySizes = Annotated[
    bool, Option("--library-sizes", help="Normalise by the sheet's 'library_size'.", rich_help_panel=_DESIGN)
]
MinSamples = Annotated[
    int, Option(min=0, help="Test features that are non-zero in this many samples.", rich_help_panel=_DESIGN)
]

Workers = Annotated[
    int | None,
    Option(min=1, help="Tasks at a time.", show_default="cores, up to 4", rich_help_panel=_RUNNING),
]
RuntimeChoice = Annotated[
    str | None,
    Option(
        "--runtime", help="docker, podman or apptainer.", show_default="first found", rich_help_panel=_RUNNING
    ),
]
Tools = Annotated[list[Path] | None, Option(help="A folder of your own tools.", rich_help_panel=_RUNNING)]
ImagesLock = Annotated[
    Path | None, Option(help="Run only the images of this lock file.", rich_help_panel=_RUNNING)
]
TimeLimit = Annotated[float | None, Option(help="Seconds for one run of a method.", rich_help_panel=_RUNNING)]
MemoryLimit = Annotated[
    int | None, Option(help="Megabytes for one run of a method.", rich_help_panel=_RUNNING)
]
RetryFailed = Annotated[
    bool, Option("--retry-failed", help="Run recorded failures again.", rich_help_panel=_RUNNING)
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Print what it would cost, and stop.", rich_help_panel=_RUNNING)
]

Slurm = Annotated[bool, Option("--slurm", help="Run the methods as a job array.", rich_help_panel=_SLURM)]
Partition = Annotated[str | None, Option(help="The partition to submit to.", rich_help_panel=_SLURM)]
Account = Annotated[str | None, Option(help="The account to charge.", rich_help_panel=_SLURM)]
SlurmMinutes = Annotated[
    int | None, Option(help="Time to request per array element.", rich_help_panel=_SLURM)
]
SlurmMemory = Annotated[int | None, Option(help="Megabytes to request per element.", rich_help_panel=_SLURM)]


def execution_overrides(
    runtime: str | None,
    tools: list[Path] | None,
    images_lock: Path | None,
    seconds: float | None,
    memory_mb: int | None,
) -> dict[str, Any]:
    return {
        "runtime": runtime,
        "tools": [folder.resolve() for folder in tools] if tools else None,
        "images_lock": images_lock and images_lock.resolve(),
        "limits": {"seconds": seconds, "memory_mb": memory_mb},
    }


def slurm_overrides(
    partition: str | None, account: str | None, minutes: int | None, memory_mb: int | None
) -> dict[str, Any]:
    return {
        "slurm": {"partition": partition, "account": account, "time_minutes": minutes, "memory_mb": memory_mb}
    }


def read_source(
    counts: Path | None, samples: Path, reference: str | None, compare: str | None, file_format: str | None
) -> "Source":
    from circdem.commands.sources import Source, hash_files
    from circdem.inputs import input_files, read_study

    groups = as_names(compare) or None
    study = read_study(counts, samples, reference=reference, compare=groups, file_format=file_format)
    return Source("study", study, hash_files(input_files(counts, samples)))
