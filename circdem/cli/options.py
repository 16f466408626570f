"""Options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Option

Command = TypeVar("Command", bound=Callable[..., None])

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
Outdir = Annotated[Path, Option(help="The output folder. A run resumes from what it holds.")]

RuntimeChoice = Annotated[
    str | None,
    Option(
        "--runtime",
        help="docker, podman, apptainer, or host for no containers.",
        show_default="first found",
        rich_help_panel=_RUNNING,
    ),
]
Tools = Annotated[list[Path] | None, Option(help="A folder of your own tools.", rich_help_panel=_RUNNING)]


def _group(panel: str, **options: tuple[Any, ...]) -> dict[str, Any]:
    """Return options from their type, help and perhaps a placeholder for their value."""
    return {
        name: Annotated[
            kind if kind is bool else kind | None,
            Option(
                f"--{name.replace('_', '-')}",
                help=text,
                metavar=next(iter(rest), None),
                rich_help_panel=panel,
            ),
        ]
        for name, (kind, text, *rest) in options.items()
    }


INPUT = {"counts": Counts, "file_format": Format} | _group(
    _INPUT,
    columns=(str, "Where another detector keeps its fields.", "chrom=1,start=2,..."),
    linear=(Path, "Linear counts, shaped like the counts."),
    genes=(Path, "A matrix of gene counts."),
    gtf=(Path, "A GTF file, for host genes."),
    annotation=(Path, "A BED file or table of names, such as circBase's."),
    compare=(str, "Keep only these groups.", "A,B"),
    keep_shallow=(bool, "Keep a sample with under 1% of the median sample's reads."),
)
DESIGN = _group(
    _DESIGN,
    design=(str, 'A formula over the sheet\'s columns, such as "~ subject + condition".', "FORMULA"),
    contrast=(list[str], 'Two groups, such as "day7 vs day1". Repeatable.', '"B vs A"'),
    test=(list[str], "A term to test, such as age or sex:condition. Repeatable.", "TERM"),
    reference=(str, "The group that fold changes are against.", "GROUP"),
    paired=(bool, "Add the sheet's 'subject' to the design."),
    covariates=(str, "Add these columns to the design.", "A,B"),
    categorical=(list[str], "This column holds labels. Repeatable.", "COLUMN"),
    numeric=(list[str], "This column holds amounts. Repeatable.", "COLUMN"),
    sum_replicates=(bool, "Add up the technical replicates of each subject."),
    measure=(str, "abundance (the default), or ratio to test circular against linear reads."),
    library_sizes=(bool, "Normalise by the sheet's 'library_size', or by --genes."),
    min_samples=(int, "Test features that are non-zero in this many samples (3, or the smallest group)."),
    min_mean_count=(float, "Test features with at least this mean count."),
)
RUNNING = {
    "workers": Annotated[
        int | None,
        Option(min=1, help="Runs at a time.", show_default="cores, up to 4", rich_help_panel=_RUNNING),
    ],
    "runtime": RuntimeChoice,
    "tools": Tools,
} | _group(
    _RUNNING,
    images_lock=(Path, "Run only the images of this lock file."),
    time_limit=(float, "Seconds for one run of a method."),
    memory_limit=(int, "Megabytes for one run of a method."),
    retry_failed=(bool, "Run recorded failures again."),
)
LONG_RUNS = _group(_RUNNING, dry_run=(bool, "Print what it would cost, and stop.")) | _group(
    _SLURM,
    slurm=(bool, "Run the methods as a job array."),
    partition=(str, "The partition to submit to."),
    account=(str, "The account to charge."),
    slurm_minutes=(int, "Time to request per array element."),
    slurm_memory=(int, "Megabytes to request per element."),
)


def with_options(options: dict[str, Any]) -> Callable[[Command], Command]:
    """Return a decorator that lets a command's ``**options`` take these, as None or False by default."""

    def extend(command: Command) -> Command:
        *own, _keywords = inspect.signature(command).parameters.values()
        for name, annotation in options.items():
            default = False if annotation.__origin__ is bool else None
            own.append(
                inspect.Parameter(
                    name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
                )
            )
        command.__signature__ = inspect.Signature(own)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
        return command

    return extend
