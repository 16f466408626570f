import json
from pathlib import Path

import pytest

from circdem.errors import InputError
from circdem.store.output_folder import FORMAT_VERSION, OutputFolder


def publish(folder, key, files, keep=()):
    folder.check(files)
    folder.prepare()
    with folder.lock(), folder.store.temporary_folder() as staging:
        for name, text in files.items():
            (staging / name).parent.mkdir(exist_ok=True)
            (staging / name).write_text(text)
        folder.replace_files(staging, {"circdem_version": "0", "key": key}, keep)


@pytest.fixture
def folder(tmp_path):
    return OutputFolder(tmp_path, "benchmark")


def test_files_count_as_published_only_under_their_key_and_while_they_exist(folder):
    publish(folder, "one", {"runs.csv": "1"})
    assert folder.is_published("one")
    assert not folder.is_published("two")
    (folder.path / "runs.csv").unlink()
    assert not folder.is_published("one")


def test_only_our_own_outdated_files_are_removed(folder):
    publish(folder, "one", {"figures/old.png": "1", "figures/edited.png": "1", "kept.csv": "1"})
    (folder.path / "figures" / "theirs.png").write_text("theirs")
    (folder.path / "figures" / "edited.png").write_text("edited")
    publish(folder, "two", {"figures/new.png": "2"}, keep=["kept.csv"])
    assert {path.name for path in (folder.path / "figures").iterdir()} == {
        "new.png",
        "theirs.png",
        "edited.png",
    }
    assert (folder.path / "kept.csv").exists()


@pytest.mark.parametrize("name", ["runs.csv", "manifest.json", "circdem-store/notes.txt"])
@pytest.mark.parametrize("text", ["theirs", '{"theirs": 1}'])
def test_someone_elses_file_is_not_overwritten(folder, name, text):
    (folder.path / name).parent.mkdir(exist_ok=True)
    (folder.path / name).write_text(text)
    with pytest.raises(InputError, match="another --outdir"):
        publish(folder, "one", {"runs.csv": "1"})
    assert (folder.path / name).read_text() == text


def test_our_file_is_not_overwritten_once_the_user_has_edited_it(folder):
    publish(folder, "one", {"runs.csv": "1"})
    (folder.path / "runs.csv").write_text("with my notes")
    with pytest.raises(InputError, match="will not be overwritten"):
        publish(folder, "two", {"runs.csv": "2"})


def test_another_commands_folder_is_refused(folder):
    publish(folder, "one", {"report.html": "1"})
    with pytest.raises(InputError, match="output of 'circdem benchmark'"):
        OutputFolder(folder.path, "analyse").check([])


@pytest.mark.parametrize("name", ["manifest.json", "circdem-store/format.json"])
def test_a_newer_format_is_refused(folder, name):
    publish(folder, "one", {"runs.csv": "1"})
    path = folder.path / name
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(InputError, match="Upgrade circdem"):
        folder.check([])


def test_an_interrupted_replacement_is_incomplete_and_can_be_repeated(folder, monkeypatch):
    publish(folder, "one", {"a.csv": "1", "b.csv": "1"})
    replace = Path.replace

    def die_at_second_file(source, target):
        if target.name == "b.csv":
            raise KeyboardInterrupt
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", die_at_second_file)
        publish(folder, "two", {"a.csv": "2", "b.csv": "2"})
    assert not folder.is_published("one")
    assert not folder.is_published("two")
    publish(folder, "three", {"a.csv": "3", "b.csv": "3"})
    assert folder.is_published("three")


def test_an_emptied_file_is_written_again(folder):
    publish(folder, "one", {"tables/top.csv": "1"})
    (folder.path / "tables" / "top.csv").write_text("")
    assert not folder.is_published("one")
    publish(folder, "one", {"tables/top.csv": "1"})
    assert (folder.path / "tables" / "top.csv").read_text() == "1"


@pytest.mark.parametrize("kept_bytes", [0, 9])
def test_a_marker_that_was_cut_short_is_written_again(folder, kept_bytes):
    publish(folder, "one", {"runs.csv": "1"})
    marker = folder.store.root / "format.json"
    marker.write_bytes(marker.read_bytes()[:kept_bytes])
    publish(folder, "two", {"runs.csv": "2"})
    assert json.loads(marker.read_text()) == {"format_version": FORMAT_VERSION}


@pytest.mark.parametrize("kept_bytes", [0, 9, 60])
def test_a_manifest_that_was_cut_short_is_called_damaged(folder, kept_bytes):
    publish(folder, "one", {"runs.csv": "1"})
    manifest = folder.path / "manifest.json"
    manifest.write_bytes(manifest.read_bytes()[:kept_bytes])
    with pytest.raises(InputError, match=r"manifest\.json is damaged"):
        folder.check([])
