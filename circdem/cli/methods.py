"""``circdem methods``"""

import tempfile
from pathlib import Path
from typing import Annotated

import typer

from circdem.cli import options as shared
from circdem.core.names import as_names
from circdem.methods.catalogue import Catalogue, Method, load_catalogue

app = typer.Typer()

_IMPLEMENTATIONS = {
    "upstream": "upstream package",
    "independent": "independent implementation",
    "original": "circdem's own",
}


def _sets_of(catalogue: Catalogue) -> dict[str, str]:
    members = {name: catalogue.select([name], measure=None) for name in ("shortlist", "default", "paper")}
    return {method.id: ", ".join(name for name in members if method in members[name]) for method in catalogue}


def _remarks(method: Method) -> str:
    return f"Superseded by {method.successor}: {method.defect}" if method.successor else method.defect


def _needs(method: Method) -> str:
    needs = [f"{layer.removesuffix('s')} counts" for layer in method.layers]
    return ", ".join([*needs, "library sizes"] if method.needs_library_sizes else needs)


def markdown_table(catalogue: Catalogue) -> str:
    """The table of docs/reference/methods.md."""
    sets = _sets_of(catalogue)
    headings = ["Id", "Label", "Measure", "Class", "Code", "Sets", "Supports", "Adjustment", "What it does"]
    rows = [headings, ["---"] * len(headings)]
    for method in sorted(catalogue, key=lambda method: method.measure):
        description = f"{method.summary} {_remarks(method)}".strip().replace("|", r"\|")
        kind = [method.measure, method.method_class, method.implementation]
        facts = [sets[method.id], ", ".join(method.supports), method.adjustment]
        rows.append([f"`{method.id}`", method.label, *kind, *facts, description])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


@app.callback(invoke_without_command=True)
def methods(
    context: typer.Context,
    tools: shared.Tools = None,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print a Markdown table.")] = False,
) -> None:
    """List the methods, or check one against the contract."""
    context.obj = tools or []
    if context.invoked_subcommand:
        return
    catalogue = load_catalogue(tools or [])
    if markdown:
        print(markdown_table(catalogue), end="")
        return
    sets, width = _sets_of(catalogue), max(len(method.id) for method in catalogue) + 2
    for method in catalogue:
        facts = [method.measure, method.method_class, _IMPLEMENTATIONS[method.implementation]]
        facts += [f"sets: {sets[method.id]}"] if sets[method.id] else []
        facts += [f"supports: {', '.join(method.supports)}"] if method.supports else []
        facts += [f"needs: {_needs(method)}"] if _needs(method) else []
        print(f"{method.id:<{width}}{method.label} ({'; '.join(facts)})")
        for line in filter(None, (method.summary, _remarks(method))):
            print(f"{'':<{width}}{line}")


@app.command()
def check(
    context: typer.Context,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="The methods to check.")],
    tools: shared.Tools = None,
    runtime: shared.RuntimeChoice = None,
) -> None:
    """Run the contract test on methods, in their containers."""
    from circdem.cli.images import provide_with_progress
    from circdem.methods.recipes import recipe_of
    from containers import find_launcher
    from containers.conformance import check_methods

    catalogue = load_catalogue([*context.obj, *(tools or [])])
    chosen = catalogue.select((name for listed in ids for name in as_names(listed)), measure=None)
    engine, passed = find_launcher(runtime or "auto"), True
    for tool in dict.fromkeys(map(catalogue.tool_of, chosen)):
        provide_with_progress(engine, recipe_of(tool))
        own = [method for method in chosen if catalogue.tool_of(method) is tool]
        with tempfile.TemporaryDirectory() as scratch:
            for method_id, checks in check_methods(engine, tool, own, Path(scratch)).items():
                for result in checks:
                    verdict = "pass" if result.passed else "FAIL"
                    print(
                        f"{verdict}  {method_id}: {result.name}"
                        + ("" if result.passed else f". {result.detail}")
                    )
                    passed &= result.passed
    if not passed:
        raise typer.Exit(1)
