"""The commands that work on a study. Each passes its options to the function of its name in `circdem.api`."""

import shutil
import warnings
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

import circdem
from circdem.cli.options import DESIGN, INPUT, LONG_RUNS, RUNNING, Outdir, Samples, with_options
from circdem.core.locations import BUNDLED_CONFIGS, DEFAULT_CONFIG, DEFAULT_OUTDIR

_DEFAULT = "circdem-eb"


def example(folder: Annotated[Path, Argument(help="A folder that does not exist yet.")]) -> None:
    """Copy a small synthetic study, to try the other commands on."""
    shutil.copytree(BUNDLED_CONFIGS / "wound-example", folder, ignore=shutil.ignore_patterns("*.py", "__*"))
    print(f"The study is in {folder}; its sample sheet is samples.csv.")


@with_options(INPUT | DESIGN)
def qc(samples: Samples, outdir: Outdir, **options: Any) -> None:
    """Are my samples sound? Flag failed, outlying and swapped ones."""
    circdem.qc(samples=samples, outdir=outdir, **options)


@with_options(INPUT | DESIGN | RUNNING)
def analyse(
    samples: Samples,
    outdir: Outdir,
    method: Annotated[
        str | None,
        Option(metavar="ID[,ID...]", help="Methods; 'circdem methods' lists them.", show_default=_DEFAULT),
    ] = None,
    null_check: Annotated[
        bool, Option(help="Count each method's calls on simulations without any change.")
    ] = True,
    **options: Any,
) -> None:
    """What changed? Run methods on your own counts, and write a table for each."""
    with warnings.catch_warnings():
        # The summary has said the same.
        warnings.filterwarnings("ignore", message=".* (gave no result|is superseded by)")
        tables = circdem.analyse(
            samples=samples, method=method, outdir=outdir, null_check=null_check, **options
        )
    if tables.failed:
        raise Exit(1)


@with_options(INPUT | DESIGN | RUNNING | LONG_RUNS)
def advise(
    samples: Samples,
    outdir: Outdir,
    methods: Annotated[str, Option(metavar="ID[,ID...]", help="Methods or sets to race.")] = "shortlist",
    seed: Annotated[int, Option(min=0, help="The seed of the simulations.")] = 1,
    **options: Any,
) -> None:
    """Which method can I trust here? Race methods on simulations of your study, then run the best."""
    circdem.advise(samples=samples, outdir=outdir, methods=methods, seed=seed, **options)


@with_options(INPUT | DESIGN | RUNNING | LONG_RUNS)
def power(
    samples: Samples,
    outdir: Outdir,
    method: Annotated[str | None, Option(metavar="ID", help="The method.", show_default=_DEFAULT)] = None,
    sizes: Annotated[
        str | None, Option(metavar="N,N", help="Samples per group.", show_default="5,10,20 and your own")
    ] = None,
    depths: Annotated[str, Option(metavar="X,X", help="Sequencing depths, as multiples of yours.")] = "1,2,4",
    simulations: Annotated[int, Option(help="Simulations for each size and depth.")] = 25,
    target_recall: Annotated[float, Option(help="The share of changes that you want to find.")] = 0.8,
    mean_count: Annotated[
        float, Option(help="The target is for circRNAs with this mean count or more.")
    ] = 10,
    seed: Annotated[int, Option(help="The seed of the simulations.")] = 1,
    **options: Any,
) -> None:
    """More samples, or deeper sequencing? Simulate larger studies of your design."""
    options |= {"sizes": sizes, "depths": depths, "simulations": simulations, "seed": seed}
    options |= {"target_recall": target_recall, "mean_count": mean_count}
    circdem.power(samples=samples, method=method, outdir=outdir, **options)


@with_options(RUNNING | LONG_RUNS)
def benchmark(
    config: Annotated[
        Path,
        Option(help="A configuration, or the manifest.json of a run to repeat.", show_default="the example"),
    ] = DEFAULT_CONFIG,
    outdir: Outdir = DEFAULT_OUTDIR,
    **options: Any,
) -> None:
    """Compare methods in full: simulate from real counts, run the methods, and score them."""
    circdem.benchmark(config, outdir, **options)
