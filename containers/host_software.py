"""What a tool needs of the user's own R or Python, and what they have of it."""

import ast
import importlib.metadata
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PurePosixPath

from circdem.errors import MachineryError
from circdem.methods.recipes import Recipe, comparable_name

# The user's profile is read, since it may add libraries. It may also print, so our lines are marked.
_R_PROBE = """
say <- function(...) writeLines(paste("circdem", ..., sep = "\\t"))
writeLines("")
say("language", getRversion())
say("library", .libPaths())
found <- utils::installed.packages()
found <- found[!duplicated(found[, "Package"]), ]
say("base", found[found[, "Priority"] %in% "base", "Package"])
needs <- tools::package_dependencies(found[, "Package"], found, c("Depends", "Imports"))
say("package", found[, "Package"], found[, "Version"], vapply(needs, paste, "", collapse = "\\t"))
"""
_R_STRING_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#.*""")
_R_PACKAGE_USE = re.compile(r"\b(?:library|loadNamespace)\(\s*([\w.]+)\s*\)|([A-Za-z][\w.]*):::?")
_probing = threading.Lock()


@dataclass(frozen=True)
class HostSoftware:
    """The command that starts a tool's runner, the variables it needs, and the versions it will load."""

    command: tuple[str, ...]
    versions: dict[str, str]
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _InstalledR:
    version: str
    libraries: list[str]
    base: set[str]
    versions: dict[str, str]
    dependencies: dict[str, list[str]]


def software_for(recipe: Recipe) -> HostSoftware:
    """Return the user's software for a tool, or raise MachineryError saying what is missing."""
    if recipe.ready_image:
        raise MachineryError(f"{recipe.name} is a ready image, which needs Docker, Podman or Apptainer.")
    return _r_software(recipe) if recipe.language == "R" else _python_software(recipe)


def _sources(recipe: Recipe, suffix: str) -> dict[PurePosixPath, str]:
    """Return the text of the tool's and its runner's files that end in `suffix`."""
    layers = [recipe.parent, recipe] if recipe.parent else [recipe]
    return {
        PurePosixPath(layer.name, name): content.decode(errors="replace")
        for layer in layers
        for name, content in layer.files.items()
        if name.endswith(suffix)
    }


def _r_software(recipe: Recipe) -> HostSoftware:
    if not (found := shutil.which("Rscript")):
        raise MachineryError(
            f"{recipe.name} needs R, and Rscript is not on the PATH. Install R, or Docker or Podman."
        )
    rscript = str(Path(found).absolute())
    with _probing:
        installed = _probe_r(rscript)
    if isinstance(installed, str):
        raise MachineryError(f"{recipe.name} needs R, and {rscript} fails: {installed}")
    needed = [*recipe.declared_packages]
    for code in _sources(recipe, ".R").values():
        needed += sorted(_r_packages_in(code) - set(needed))
    # An earlier major release may ignore the arguments of a later one, and so run another method.
    pinned = {comparable_name(name): _major(version) for name, version in recipe.pinned_versions.items()}
    missing = {
        name: f"{name} {major} or later (found {version})"
        for name in needed
        if (version := installed.versions.get(name))
        and _major(version) < (major := pinned.get(comparable_name(name), 0))
    }
    # The loop also visits what it appends, and so reaches every indirect dependency.
    for name in needed:
        needed += [other for other in installed.dependencies.get(name, []) if other not in needed]
    missing |= {name: name for name in needed if name not in installed.versions}
    if missing:
        quoted = ", ".join(f'"{name}"' for name in missing)
        raise MachineryError(
            f"{recipe.name} needs R packages that are not installed: {', '.join(missing.values())}. "
            f"In a current R, run BiocManager::install(c({quoted})). Or install Docker or Podman."
        )
    return HostSoftware(
        (rscript, "--no-init-file", "base/runner.R"),
        {"R": installed.version}
        | {name: installed.versions[name] for name in needed if name not in installed.base},
        {"R_LIBS": os.pathsep.join(installed.libraries)},
    )


def _major(version: str) -> int:
    return int(re.split(r"\D", version)[0] or 0)


def _r_packages_in(code: str) -> set[str]:
    """Return the packages that R code attaches with ``library`` or calls with ``::``."""
    # A string that is one name stays, as in library("edgeR").
    bare = _R_STRING_OR_COMMENT.sub(lambda text: "".join(re.findall(r"^.([\w.]+)[\"']$", text[0])), code)
    return {attached or called for attached, called in _R_PACKAGE_USE.findall(bare)}


@cache
def _probe_r(rscript: str) -> _InstalledR | str:
    """Return what this R has installed, or else its error message."""
    try:
        finished = subprocess.run(
            [rscript, "-"],
            input=_R_PROBE,
            # R would run a profile that lies in the working folder.
            cwd=Path(__file__).parent,
            capture_output=True,
            text=True,
            errors="replace",
        )
    except OSError as error:
        return str(error)
    rows: dict[str, list[list[str]]] = {"language": [], "library": [], "base": [], "package": []}
    for line in finished.stdout.splitlines():
        if line.startswith("circdem\t"):
            _, kind, *values = line.rstrip("\t").split("\t")
            rows[kind].append(values)
    if finished.returncode or not rows["package"]:
        return finished.stderr.strip()[-500:] or "it lists no packages."
    return _InstalledR(
        version=rows["language"][0][0],
        libraries=[library for (library,) in rows["library"]],
        base={name for (name,) in rows["base"]},
        versions={name: version for name, version, *_ in rows["package"]},
        dependencies={name: needs for name, _, *needs in rows["package"]},
    )


@cache
def _python_software(recipe: Recipe) -> HostSoftware:
    sources = _sources(recipe, ".py")
    own = {part for path in sources for part in path.with_suffix("").parts[1:]}
    imported: set[str] = set()
    for code in sources.values():
        # The runner reports a syntax error better than we could.
        with suppress(SyntaxError):
            imported.update(_imports_in(ast.parse(code)))
    modules = sorted(imported - own - sys.stdlib_module_names)
    # The image's pins name the indirect dependencies, whose versions also affect results.
    names = [*modules, *recipe.pinned_versions.keys() - {"Python"}, *recipe.declared_packages]
    versions = {}
    for name in sorted({comparable_name(name): name for name in names}.values()):
        with suppress(importlib.metadata.PackageNotFoundError):
            versions[name] = importlib.metadata.version(name)
    absent = [name for name in modules if not importlib.util.find_spec(name)]
    absent += [name for name in recipe.declared_packages if name not in versions]
    if missing := {comparable_name(name): name for name in absent}.values():
        raise MachineryError(
            f"{recipe.name} needs Python packages that are not installed: {', '.join(missing)}. "
            f"Run 'pip install {' '.join(missing)}'. Or install Docker or Podman."
        )
    return HostSoftware((sys.executable, "base/runner.py"), {"Python": platform.python_version()} | versions)


def _imports_in(node: ast.AST) -> Iterator[str]:
    """Yield the top-level modules that Python code imports, except those that it only tries to."""
    if isinstance(node, ast.Import):
        yield from (alias.name.partition(".")[0] for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
        yield node.module.partition(".")[0]
    elif not isinstance(node, ast.Try):
        for child in ast.iter_child_nodes(node):
            yield from _imports_in(child)
