"""Export and import, between two stand-ins for engines whose images are a few bytes each."""

import hashlib
import io
import json
import platform
import tarfile
from contextlib import nullcontext

import pytest

from circdem.errors import InputError, MachineryError
from circdem.methods.image_lock import LOCK_FILE
from circdem.methods.recipes import Recipe
from containers.launcher import quietly
from containers.transfer import export_image, import_images

ONE = Recipe("one", {"packages.txt": b"r-base-core 4.2.2"}, "bookworm")
TWO = Recipe("My tool: two", {"Dockerfile": b""}, "bookworm")


def digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def configuration(name, build="first", architecture=None):
    return json.dumps({"architecture": architecture or platform.machine(), "history": [name, build]}).encode()


class Engine:
    builds = True

    def __init__(self, *recipes, **properties):
        self.configurations = {recipe.key: configuration(recipe.name, **properties) for recipe in recipes}
        self.ids = {key: digest(content) for key, content in self.configurations.items()}
        self.further_files, self.loaded = {}, []

    def describe(self):
        return "Engine 1"

    def image_id(self, recipe):
        return self.ids.get(recipe.key)

    def save(self, recipe, archive):
        files = {"manifest.json": b'[{"Config": "c.json"}]', "c.json": self.configurations[recipe.key]}
        with tarfile.open(archive, "w") as contents:
            for name, content in (files | self.further_files).items():
                entry = tarfile.TarInfo(name)
                entry.size = len(content)
                contents.addfile(entry, io.BytesIO(content))

    def load(self, recipe, archive, image_id):
        self.loaded.append(archive)
        self.ids[recipe.key] = image_id


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CIRCDEM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "images"


@pytest.fixture
def archives(folder):
    return [export_image(Engine(recipe), recipe, folder) for recipe in (ONE, TWO)]


def contents(folder):
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def test_a_second_export_extends_the_lock(folder, archives):
    images = json.loads((folder / LOCK_FILE).read_text())["images"]
    assert images.keys() == {ONE.name, TWO.name}
    assert images["one"] == {
        "recipe": ONE.key,
        "id": digest(configuration("one")),
        "architecture": platform.machine(),
        "archive": archives[0].name,
        "sha256": hashlib.sha256(archives[0].read_bytes()).hexdigest(),
        "packages": {"r-base-core": "4.2.2"},
    }


def test_exporting_again_writes_only_what_is_missing(folder, archives):
    archives[1].unlink()
    before = contents(folder)
    export_image(Engine(ONE), ONE, folder)
    assert contents(folder) == before
    assert export_image(Engine(TWO), TWO, folder).is_file()


def test_export_keeps_a_pin_to_another_build(folder, archives):
    before = contents(folder)
    with pytest.raises(InputError, match="already pins another image for one"):
        export_image(Engine(ONE, build="second"), ONE, folder)
    assert contents(folder) == before


@pytest.mark.parametrize("victim", ["lock", "locked archive", "unlocked archive"])
def test_export_overwrites_no_file_of_anothers(folder, archives, victim):
    (folder / LOCK_FILE if victim == "lock" else archives[0]).write_text('{"mine": 1}')
    if victim == "unlocked archive":
        (folder / LOCK_FILE).unlink()
    before = contents(folder)
    with pytest.raises(InputError, match=r"another folder|will not be overwritten"):
        export_image(Engine(ONE), ONE, folder)
    assert contents(folder) == before


def test_a_truncated_archive_is_not_exported(folder):
    engine = Engine(ONE)
    engine.save = lambda _recipe, archive: archive.write_bytes(b"cut short")
    with pytest.raises(MachineryError, match="incomplete archive"):
        export_image(engine, ONE, folder)
    assert not contents(folder)


def test_import_replaces_another_build_and_reads_no_archive_that_it_has(folder, archives):
    engine = Engine(ONE, TWO)
    engine.ids[TWO.key] = digest(b"a local build")
    archives[0].unlink()
    import_images(engine, [ONE, TWO], folder, quietly)
    assert engine.loaded == [archives[1]]
    assert engine.ids == Engine(ONE, TWO).ids


def test_an_export_from_containerds_store_has_the_id_of_the_classic_store(folder):
    laptop, cluster = Engine(ONE), Engine()
    laptop.ids[ONE.key] = digest(b"a manifest")
    laptop.further_files["index.json"] = json.dumps(
        {"manifests": [{"digest": digest(b"a manifest")}]}
    ).encode()
    export_image(laptop, ONE, folder)
    import_images(cluster, [ONE], folder, quietly)
    assert cluster.ids == laptop.ids == {ONE.key: digest(configuration("one"))}


@pytest.mark.parametrize(
    ("system", "machine", "runs"),
    [("linux", "x86_64", False), ("linux", "aarch64", True), ("darwin", "x86_64", True)],
)
def test_an_image_is_imported_only_where_it_can_run(folder, monkeypatch, system, machine, runs):
    export_image(Engine(ONE, architecture="arm64"), ONE, folder)
    monkeypatch.setattr("sys.platform", system)
    monkeypatch.setattr(platform, "machine", lambda: machine)
    engine = Engine()
    with nullcontext() if runs else pytest.raises(InputError, match="is for aarch64 processors"):
        import_images(engine, [ONE], folder, quietly)
    assert bool(engine.loaded) == runs


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"sha256": "0" * 64}, "does not have the hash"),
        ({"id": digest(b"another")}, "does not hold the image"),
        ({"archive": "absent.tar"}, "is missing"),
        ({"archive": "../outside.tar"}, "archive"),
        ({"recipe": "0" * 32}, "another recipe"),
    ],
)
def test_nothing_is_loaded_if_the_last_archive_is_unsound(folder, archives, change, complaint):
    lock = json.loads((folder / LOCK_FILE).read_text())
    lock["images"][TWO.name] |= change
    (folder / LOCK_FILE).write_text(json.dumps(lock))
    engine = Engine()
    with pytest.raises(InputError, match=complaint):
        import_images(engine, [ONE, TWO], folder, quietly)
    assert not engine.loaded
