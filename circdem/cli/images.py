"""``circdem images``"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.text import Text

from circdem.cli import options as shared
from circdem.core.names import as_names
from circdem.errors import InputError
from circdem.methods.catalogue import load_catalogue
from circdem.methods.image_lock import LOCK_FILE, read_image_lock
from circdem.methods.recipes import Recipe, recipe_of

if TYPE_CHECKING:
    from containers import Launcher

app = typer.Typer()

Names = Annotated[
    list[str] | None, typer.Argument(metavar="[NAME]...", help="Tools, methods or sets.", show_default="all")
]
Folder = Annotated[Path, typer.Argument(metavar="DIR", help=f"The folder of the archives and {LOCK_FILE}.")]


def recipes_for(names: list[str] | None, tools: list[Path] | None) -> list[Recipe]:
    """Return the recipes behind names of tools, methods or sets; without names, all of them."""
    catalogue = load_catalogue(tools or [])
    by_name = {tool.name: tool for tool in catalogue.tools}
    wanted = [name for listed in names or ["all"] for name in as_names(listed)]
    methods = catalogue.select((name for name in wanted if name not in by_name), measure=None)
    methods += [catalogue[method.weights] for method in methods if method.weights]
    chosen = [*(by_name[name] for name in wanted if name in by_name), *map(catalogue.tool_of, methods)]
    return [recipe_of(tool) for tool in dict.fromkeys(chosen)]


def provide_with_progress(runtime: "Launcher", recipe: Recipe) -> None:
    if runtime.image_id(recipe):
        return
    console = Console(stderr=True, markup=False, highlight=False)
    if runtime.builds:
        console.print(f"Building the image for {recipe.name}")
    with console.status("") as status:
        runtime.provide(recipe, lambda message: status.update(Text(message[: console.width - 4])))


@app.callback(invoke_without_command=True)
def images(context: typer.Context) -> None:
    """List, build, export and import the methods' images."""
    if not context.invoked_subcommand:
        list_images()


@app.command("list")
def list_images(
    names: Names = None, tools: shared.Tools = None, runtime: shared.RuntimeChoice = None
) -> None:
    """Show each tool's image, and whether it is present."""
    from containers import find_launcher

    recipes, engine = recipes_for(names, tools), find_launcher(runtime or "auto")
    print(f"Containers: {engine.describe()}")
    width = max(len(recipe.reference) for recipe in recipes) + 2
    for recipe in recipes:
        found = engine.image_id(recipe)
        state = found[:19] if found else engine.obstacle(recipe) or "not built"
        print(f"{recipe.name:<16}{recipe.reference:<{width}}{state}")


@app.command()
def build(names: Names = None, tools: shared.Tools = None, runtime: shared.RuntimeChoice = None) -> None:
    """Build images now, instead of on first use."""
    from containers import find_launcher

    recipes, engine = recipes_for(names, tools), find_launcher(runtime or "auto")
    for recipe in recipes:
        provide_with_progress(engine, recipe)
        print(f"{recipe.name}: {recipe.reference}")


@app.command("export")
def export_images(
    folder: Folder, names: Names = None, tools: shared.Tools = None, runtime: shared.RuntimeChoice = None
) -> None:
    """Write images as archives, with a lock file of their hashes. Builds those that are missing."""
    from containers import find_launcher
    from containers.transfer import check_export, export_image

    recipes, engine = recipes_for(names, tools), find_launcher(runtime or "auto")
    check_export(engine, folder)
    print(f"Containers: {engine.describe()}")
    for recipe in recipes:
        provide_with_progress(engine, recipe)
        print(f"{recipe.name}: {export_image(engine, recipe, folder)}")
    print(f"Lock: {folder / LOCK_FILE}")


@app.command("import")
def import_images(
    folder: Folder, names: Names = None, tools: shared.Tools = None, runtime: shared.RuntimeChoice = None
) -> None:
    """Check exported images and load them, or convert them for Apptainer. Needs no network."""
    from containers import find_launcher, transfer

    lock = read_image_lock(folder / LOCK_FILE)
    recipes = recipes_for(names, tools) if names else _locked_recipes(list(lock.images), tools)
    engine = find_launcher(runtime or "auto")
    print(f"Containers: {engine.describe()}")
    transfer.import_images(engine, recipes, folder, lambda message: print(message, file=sys.stderr))
    for recipe in recipes:
        print(f"{recipe.name}: {lock.pinned_id(recipe)[:19]}")


def _locked_recipes(names: list[str], tools: list[Path] | None) -> list[Recipe]:
    by_name = {tool.name: tool for tool in load_catalogue(tools or []).tools}
    if unknown := [name for name in names if name not in by_name]:
        raise InputError(
            f"The lock has an image for {unknown[0]}, a tool that circdem does not know. "
            "Give its folder with --tools, or name the tools to import."
        )
    return [recipe_of(by_name[name]) for name in names]
