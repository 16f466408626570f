"""An output folder: which files in it are ours, and replacing them as one step."""

import json
import shutil
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock

from circdem.core.files import PARTIAL_MARK, write_text
from circdem.core.keys import file_hash
from circdem.errors import InputError
from circdem.store.store import STORE_FOLDER, Store

FORMAT_VERSION = 1
MANIFEST = "manifest.json"
REPORT = "report.html"
EARLIER = "earlier"
_MARKER = json.dumps({"format_version": FORMAT_VERSION})
_MANIFEST_START = b'{\n  "format_version": '


@dataclass(frozen=True)
class OutputFolder:
    """The manifest lists the hash of each file that circdem wrote, and no other file is ever touched.

    A folder that is not kept only holds the store, and gets no final files.
    """

    path: Path
    command: str
    is_kept: bool = True

    @property
    def store(self) -> Store:
        return Store(self.path / STORE_FOLDER)

    def check(self, names: Iterable[str]) -> None:
        """Refuse a folder in which writing these files would lose something. Changes nothing."""
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file, not a folder.")
        marker = self.store.root / "format.json"
        if marker.exists():
            if not _is_cut_short(marker, _MARKER):
                refuse_newer_format(_read_json(marker), marker)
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
                    f"{self.path / name} is not as circdem wrote it: it is yours, edited or damaged, and "
                    "will not be overwritten. Move it away, or choose another --outdir."
                )

    def _store_is_empty(self) -> bool:
        return self.store.root.is_dir() and all(
            path.name.startswith(PARTIAL_MARK) for path in self.store.root.iterdir()
        )

    def prepare(self) -> None:
        if not (marker := self.store.root / "format.json").exists() or _is_cut_short(marker, _MARKER):
            write_text(_MARKER, marker)
        self.store.sweep()

    def manifest(self) -> dict[str, Any]:
        """Empty if there is none yet."""
        path = self.path / MANIFEST
        if not path.exists():
            return {}
        manifest = _read_json(path)
        if not manifest and self.store.root.exists() and _MANIFEST_START.startswith(path.read_bytes()[:20]):
            raise InputError(
                f"{path} is damaged, so circdem cannot tell which files are its own. Move all but "
                f"{STORE_FOLDER} out of that folder and run this again; finished work is kept."
            )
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
        # An emptied file is damaged, and writing it again loses nothing.
        return (
            any(known) and inside and path.is_file() and (file_hash(path) in known or not path.stat().st_size)
        )

    def is_published(self, key: str) -> bool:
        """Return whether the final files have this key, and each is still as it was written."""
        manifest = self.manifest()
        return manifest.get("key") == key and all(
            (self.path / name).is_file() and file_hash(self.path / name) == recorded
            for name, recorded in manifest["files"].items()
        )

    def lock(self) -> FileLock:
        """Return the lock that a run holds from reading the manifest until it has replaced the files."""
        return FileLock(self.store.root / "publishing.lock")

    def own_files(self) -> dict[str, str]:
        """Return the hash of each listed file that is still as circdem wrote it."""
        manifest = self.manifest()
        listed = sorted({*manifest.get("files", {}), *manifest.get("being_replaced", {})})
        return {name: file_hash(self.path / name) for name in listed if self._is_ours(name, manifest)}

    def set_aside(self) -> Path:
        """Copy our files and their manifest to a new folder ``earlier/<n>``, and return it."""
        numbered = (self.path / EARLIER / str(number) for number in count(1))
        target = next(folder for folder in numbered if not folder.exists())
        with self.store.temporary_folder() as scratch:
            for name in [*self.own_files(), MANIFEST]:
                (scratch / EARLIER / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(self.path / name, scratch / EARLIER / name)
            target.parent.mkdir(exist_ok=True)
            (scratch / EARLIER).rename(target)
        return target

    def replace_files(self, staging: Path, manifest: dict[str, Any], keep: Collection[str] = ()) -> None:
        """Let the files in `staging` take the place of our earlier ones, except those in `keep`."""
        paths = sorted(path for path in staging.rglob("*") if path.is_file())
        fresh = {path.relative_to(staging).as_posix(): file_hash(path) for path in paths}
        self.check(fresh)
        ours = self.own_files()
        files = {name: ours[name] for name in keep if name in ours} | fresh
        final = {"format_version": FORMAT_VERSION, "command": self.command} | manifest | {"files": files}
        # Until the last step the manifest has no key, and claims the old files as well as the new.
        self._write_manifest(final | {"key": None, "being_replaced": ours})
        for name in fresh:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(self.path / name)
        for name in ours.keys() - files.keys():
            (self.path / name).unlink()
            if not any((self.path / name).parent.iterdir()):
                (self.path / name).parent.rmdir()
        self._write_manifest(final)

    def _write_manifest(self, manifest: dict[str, Any]) -> None:
        write_text(json.dumps(manifest, indent=2) + "\n", self.path / MANIFEST)


def refuse_newer_format(record: dict[str, Any], origin: Path) -> None:
    version = record.get("format_version")
    if not isinstance(version, int):
        raise InputError(
            f"{origin} is damaged: it has no format version. Restore it, or choose another --outdir."
        )
    if version > FORMAT_VERSION:
        raise InputError(
            f"{origin} has format version {version}, and this circdem reads up to {FORMAT_VERSION}. "
            "Upgrade circdem."
        )


def _is_cut_short(path: Path, whole: str) -> bool:
    content = path.read_bytes()
    return len(content) < len(whole) and whole.encode().startswith(content)


def _read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}
