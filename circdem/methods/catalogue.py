"""The methods that circdem can run, as declared in each tool's ``methods.yaml``."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, model_validator

from circdem.core.declarations import Declared, read_yaml, validate
from circdem.core.design import Measure
from circdem.core.locations import BUNDLED_TOOLS
from circdem.core.model import HypothesisKind
from circdem.errors import InputError, did_you_mean

DECLARATION_FILE = "methods.yaml"
SETS = ("shortlist", "default", "paper", "all")

Identifier = Annotated[str, Field(pattern=r"^[a-z0-9]+([_-][a-z0-9]+)*$")]
Capability = Literal["covariates", "paired", "library_sizes", "contrasts"]


class Cost(Declared):
    """Rough CPU seconds of one run on ten samples, for planning batches."""

    fixed: float = Field(default=0.1, ge=0)
    per_1000_features: float = Field(default=1.0, ge=0)


class Method(Declared):
    """One pipeline of a tool; docs/development/adding-a-method.md explains each field."""

    id: Identifier
    label: str
    summary: str = ""
    method_class: Literal["bulk", "single-cell", "baseline"] = Field(default="bulk", alias="class")
    implementation: Literal["upstream", "independent", "original"] = "upstream"
    citation: str = ""
    parameters: dict[str, Any] = {}
    supports: tuple[Capability, ...] = ()
    tests: tuple[HypothesisKind, ...] = get_args(HypothesisKind)
    groups_only: bool = False
    measure: Measure = "abundance"
    layers: tuple[Literal["linear", "genes"], ...] = ()
    packages: tuple[str, ...] = ()
    normalisation: str = ""
    needs_library_sizes: bool = False
    weights: Identifier | None = None
    produces: Literal["results", "weights"] = "results"
    adjustment: str = "Benjamini-Hochberg"
    has_pvalues: bool = True
    has_fold_change: bool = True
    stochastic: bool = False
    standard: bool = False
    shortlist: bool = False
    reserve_for: Identifier | None = None
    paper: bool = False
    default: bool = True
    defect: str = ""
    successor: Identifier | None = None
    cost: Cost = Cost()

    @model_validator(mode="after")
    def _id_is_not_a_set(self) -> Self:
        if self.id in SETS:
            raise ValueError(f"{self.id!r} names a set of methods and cannot be a method's id.")
        return self

    @model_validator(mode="after")
    def _ratio_has_its_layer(self) -> Self:
        if self.measure == "ratio" and "linear" not in self.layers:
            raise ValueError(f"{self.id!r} tests a ratio, so it needs 'layers: [linear]'.")
        return self

    @property
    def is_baseline(self) -> bool:
        return self.method_class == "baseline"

    def __str__(self) -> str:
        return self.id


class ToolDeclaration(Declared):
    base: Literal["r", "python"] = "r"
    debian: Literal["bookworm", "trixie"] = "bookworm"
    image: str | None = Field(default=None, pattern=r"^(\S+@)?sha256:[0-9a-f]{64}$")
    startup_seconds: float = Field(default=1.0, ge=0)
    methods: tuple[Method, ...] = Field(min_length=1)


@dataclass(frozen=True, eq=False)
class Tool:
    """One image: built from `folder`, unless the declaration names a ready image."""

    name: str
    folder: Path
    declaration: ToolDeclaration

    @property
    def is_bundled(self) -> bool:
        return self.folder.parent == BUNDLED_TOOLS


class Catalogue:
    """Methods by id. Iterating gives the tests, without the steps that only compute weights."""

    def __init__(self, tools: Iterable[Tool]) -> None:
        self.tools = list(tools)
        self._entries: dict[str, tuple[Method, Tool]] = {}
        by_name: dict[str, Tool] = {}
        for tool in self.tools:
            # Manifests and image locks know a tool only by its name.
            if (namesake := by_name.setdefault(tool.name, tool)).folder != tool.folder:
                raise InputError(
                    f"Two tools are named {tool.name!r}: {namesake.folder} and {tool.folder}. "
                    "Rename the folder of your own."
                )
            for method in tool.declaration.methods:
                if method.id in self._entries:
                    first = self.tool_of(method).folder
                    raise InputError(f"The id {method.id!r} is declared in both {first} and {tool.folder}.")
                self._entries[method.id] = method, tool

    def __iter__(self) -> Iterator[Method]:
        return (method for method, _ in self._entries.values() if method.produces == "results")

    def __getitem__(self, method_id: str) -> Method:
        if method_id not in self._entries:
            hint = did_you_mean(method_id, [*self._entries, *SETS])
            raise InputError(f"Unknown method {method_id!r}.{hint} 'circdem methods' lists them all.")
        return self._entries[method_id][0]

    def tool_of(self, method: Method) -> Tool:
        return self._entries[method.id][1]

    def select(self, names: Iterable[str], measure: Measure | None = "abundance") -> list[Method]:
        """Return the methods for ids and set names, in the order given and without repeats.

        A set yields only its methods of `measure`, or of every measure if that is None. A method that
        is named by its id is returned whatever it measures.
        """
        chosen = {
            method.id: method
            for name in (written.strip().lower() for written in names)
            for method in self._expand(name)
            if name not in SETS or measure in (None, method.measure)
        }
        return list(chosen.values())

    def _expand(self, name: str) -> list[Method]:
        match name:
            case "all":
                return list(self)
            case "paper":
                return [method for method in self if method.paper]
            case "shortlist":
                # A user who adds a tool wants it raced.
                own = (method for method in self._expand("default") if not self.tool_of(method).is_bundled)
                return [*(method for method in self if method.shortlist), *own]
            case "default":
                return [method for method in self if method.default and not method.successor]
        if self[name].produces != "results":
            raise InputError(f"{name!r} computes weights for other methods and is not a test itself.")
        return [self[name]]


def read_tools(folder: Path) -> list[Tool]:
    """The tool in `folder`, or else the tools in its subfolders."""
    own = folder / DECLARATION_FILE
    files = [own] if own.is_file() else sorted(folder.glob(f"*/{DECLARATION_FILE}"))
    if not files:
        raise InputError(f"Found no {DECLARATION_FILE} in {folder} or in its subfolders.")
    return [
        Tool(
            file.resolve().parent.name,
            file.resolve().parent,
            validate(ToolDeclaration, read_yaml(file), file),
        )
        for file in files
    ]


def load_catalogue(extra_folders: Iterable[Path] = ()) -> Catalogue:
    return Catalogue(tool for folder in (BUNDLED_TOOLS, *extra_folders) for tool in read_tools(folder))
