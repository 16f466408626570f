"""What goes into each image, and the hash that stands for it."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from circdem.core.keys import key_of
from circdem.core.locations import BUNDLED_TOOLS
from circdem.errors import InputError
from circdem.methods.catalogue import DECLARATION_FILE, Tool

_LANGUAGE_PINS = {"r-base-core": "R", "python3": "Python", "python3-venv": "Python"}


@dataclass(frozen=True, eq=False)
class Recipe:
    """A build context on top of `parent` or of bare Debian; or, with `ready_image`, nothing to build.

    `language` is "R" or "Python". `declared_packages` are those that the tool's methods name; they are
    not part of the key.
    """

    name: str
    files: dict[str, bytes]
    debian: str
    parent: "Recipe | None" = None
    ready_image: str | None = None
    language: str = "R"
    declared_packages: tuple[str, ...] = ()

    @cached_property
    def key(self) -> str:
        if self.ready_image:
            return key_of(self.ready_image.rpartition("@")[2])
        contents = {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()}
        return key_of(contents, self.parent.key if self.parent else self.debian)

    @property
    def tag(self) -> str:
        name = "-".join(re.findall("[a-z0-9]+", self.name.lower())) or "tool"
        return f"circdem/{name}:{self.key}"

    @property
    def reference(self) -> str:
        return self.ready_image or self.tag

    @property
    def packages(self) -> dict[str, str]:
        """Pinned versions, the base's included. The build fails unless it gets exactly these."""
        text = b"\n".join(self.files.get(name, b"") for name in ("packages.txt", "requirements.txt"))
        pins = re.findall(rb"^([\w.+-]+)(?:==|[ \t]+)([^\s#]+)", text, flags=re.MULTILINE)
        own = {name.decode(): version.decode() for name, version in pins}
        return (self.parent.packages if self.parent else {}) | own

    @property
    def pinned_versions(self) -> dict[str, str]:
        """Versions in the image: the language's, then each package's, spelt as declared where it is."""
        spelling = {comparable_name(name): name for name in self.declared_packages}
        versions = {}
        for pin, version in self.packages.items():
            if pin in _LANGUAGE_PINS:
                # Debian may add a date, as in 4.2.2.20221110.
                versions[_LANGUAGE_PINS[pin]] = ".".join(version.split(".")[:3])
            else:
                name = re.sub("^r-(cran|bioc|other)-", "", pin)
                versions[spelling.get(comparable_name(name), name)] = version
        return versions


def comparable_name(package: str) -> str:
    """Return a package's name in lower case, with "-" for each of the separators "-", "_" and "."."""
    return re.sub("[-_.]+", "-", package).lower()


def _contents(paths: Iterable[Path], folder: Path) -> dict[str, bytes]:
    relative = (path.relative_to(folder) for path in sorted(paths) if path.is_file())
    return {
        path.as_posix(): (folder / path).read_bytes()
        for path in relative
        if not any(part.startswith(".") or part == "__pycache__" for part in path.parts)
    }


@cache
def base_recipe(language: str, debian: str) -> Recipe:
    root = BUNDLED_TOOLS / "base"
    if not (root / language / debian).is_dir():
        raise InputError(f"There is no {language} base image on Debian {debian}.")
    files: dict[str, bytes] = {}
    for folder in (root, root / language, root / language / debian):
        files |= _contents(folder.iterdir(), folder)
    return Recipe(f"base-{language}-{debian}", files, debian, language=language.title())


@cache
def recipe_of(tool: Tool) -> Recipe:
    declared = tool.declaration
    if declared.image:
        return Recipe(tool.name, {}, declared.debian, ready_image=declared.image)
    files = _contents(tool.folder.rglob("*"), tool.folder)
    # Parameters reach a job's key directly, so declaring one more method reruns no other.
    del files[DECLARATION_FILE]
    if "Dockerfile" not in files:
        raise InputError(f"{tool.folder} needs a Dockerfile, or an 'image' in its {DECLARATION_FILE}.")
    base = base_recipe(declared.base, declared.debian)
    packages = dict.fromkeys(package for method in declared.methods for package in method.packages)
    return Recipe(
        tool.name, files, declared.debian, base, language=base.language, declared_packages=tuple(packages)
    )
