"""The command line. Commands import what they need when they run, so that help and errors come at once."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from circdem.cli import advise, analyse, benchmark, convert, doctor, images, methods
from circdem.core.errors import CircdemError, explain

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(benchmark.benchmark)
app.command()(analyse.analyse)
app.command()(advise.advise)
app.command()(convert.convert)
app.add_typer(methods.app, name="methods")
app.add_typer(images.app, name="images")
app.command()(doctor.doctor)


def _print_version(asked: bool) -> None:
    if asked:
        print(version("circdem"))
        raise typer.Exit


@app.callback()
def _circdem(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Benchmark, choose and run differential-expression methods for circular RNA counts."""


def main() -> None:
    try:
        app()
    except (CircdemError, OSError) as error:
        sys.exit(f"Error: {explain(error)}")
