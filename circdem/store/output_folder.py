"""An output folder: which files in it are ours, and replacing them as one step."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from circdem.core.errors import InputError
from circdem.core.files import PARTIAL_MARK, write_text
from circdem.core.keys import file_hash
from circdem.store.store import STORE_FOLDER, Store

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
REPORT = "report.html"


@dataclass(frozen=True)
class OutputFolder:
    """The manifest lists the hash of each file that circdem wrote, and no other file is ever touched."""

    path: Path
    command: str

    @property
    def store(self) -> Store:
        return Store(self.path / STORE_FOLDER)

    def check(self, names: Iterable[str]) -> None:
        """Refuse a folder in which writing these files would lose something. Changes nothing."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, not a folder.")
        if (marker := self.store.root / "format.json").exists():
            refuse_newer_format(_read_json(marker), self.path)
        elif self.store.root.exists() and not self._store_is_empty() and not marker.exists():
            raise InputError(f"{self.store.root} was not made by circdem. Choose another --outdir.")
        manifest = self.manifest()
        if manifest and manifest["command"] != self.command:
            raise InputError(
                f"{self.path} holds the output of 'circdem {manifest['command']}'. Choose another --outdir."
            )
        for name in names:
            foreign = (self.path / name).exists() and not self._is_ours(name, manifest)
            # Another run may have replaced the file since the manifest was read.
            if foreign and not self._is_ours(name, self.manifest()):
                raise InputError(
                    f"{self.path / name} is not as circdem wrote it, and will not be overwritten. "
                    "Move it away, or choose another --outdir."
                )

    def _store_is_empty(self) -> bool:
        return self.store.root.is_dir() and all(
            path.name.startswith(PARTIAL_MARK) for path in self.store.root.iterdir()
        )

    def prepare(self) -> None:
        if not (marker := self.store.root / "format.json").exists():
            write_text(json.dumps({"format_version": FORMAT_VERSION}), marker)
        self.store.sweep()

    def manifest(self) -> dict[str, Any]:
        """Empty if there is none yet."""
        path = self.path / MANIFEST
        if not path.exists():
            return {}
        manifest = _read_json(path)
        if "circdem_version" not in manifest:
            raise InputError(
                f"{path} was not written by circdem, and will not be overwritten. Choose another --outdir."
            )
        refuse_newer_format(manifest, self.path)
        return manifest

    def _is_ours(self, name: str, manifest: dict[str, Any]) -> bool:
        path = self.path / name
        known = [manifest.get(listing, {}).get(name) for listing in ("files", "being_replaced")]
        inside = path.is_relative_to(self.path) and ".." not in path.parts
        return any(known) and inside and path.is_file() and file_hash(path) in known

    def is_published(self, key: str) -> bool:
        manifest = self.manifest()
        return manifest.get("key") == key and all((self.path / name).exists() for name in manifest["files"])

    @contextmanager
    def publishing(self, manifest: dict[str, Any], keep: Collection[str] = ()) -> Iterator[Path]:
        """Yield an empty folder, whose files then replace our earlier ones, except those in `keep`."""
        with self.store.temporary_folder() as staging:
            yield staging
            paths = sorted(path for path in staging.rglob("*") if path.is_file())
            fresh = {path.relative_to(staging).as_posix(): file_hash(path) for path in paths}
            with FileLock(self.store.root / "publishing.lock"):
                self.check(fresh)
                earlier = self.manifest()
                listed = {*earlier.get("files", {}), *earlier.get("being_replaced", {})}
                ours = {
                    name: file_hash(self.path / name)
                    for name in sorted(listed)
                    if self._is_ours(name, earlier)
                }
                header = {"format_version": FORMAT_VERSION, "command": self.command}
                final: dict[str, Any] = (
                    header | manifest | {"files": {name: ours[name] for name in keep if name in ours} | fresh}
                )
                # Until the last step the manifest has no key, and claims the old files as well as the new.
                self._write_manifest(final | {"key": None, "being_replaced": ours})
                for name in fresh:
                    (self.path / name).parent.mkdir(exist_ok=True)
                    (staging / name).replace(self.path / name)
                for name in ours.keys() - final["files"].keys():
                    (self.path / name).unlink()
                self._write_manifest(final)

    def _write_manifest(self, manifest: dict[str, Any]) -> None:
        write_text(json.dumps(manifest, indent=2) + "\n", self.path / MANIFEST)


def refuse_newer_format(record: dict[str, Any], origin: Path) -> None:
    version = record.get("format_version")
    if not isinstance(version, int) or version > FORMAT_VERSION:
        raise InputError(
            f"{origin} has format version {version}, and this circdem reads up to {FORMAT_VERSION}. "
            "Upgrade circdem."
        )


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}
