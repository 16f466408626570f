"""The command line. Commands import what they need when they run, so that help and errors come at once."""

import gc
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from circdem.cli import convert, doctor, images, methods, studies
from circdem.errors import EXPECTED_ERRORS, explain

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    studies.qc,
    studies.analyse,
    studies.advise,
    studies.power,
    studies.benchmark,
    convert.convert,
    studies.example,
):
    app.command()(command)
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
    """Check, analyse and plan studies of circular RNA counts, and choose the method to trust for them."""


def main() -> None:
    # A sixth of a short command would go to searching the libraries for garbage, as it runs and at its exit.
    gc.set_threshold(100_000)
    try:
        app()
    except EXPECTED_ERRORS as error:
        sys.exit(f"Error: {explain(error)}")
    finally:
        gc.freeze()
