import pytest

from tests.support.commands import assert_one_error, run, succeed

FILES = ("--counts", "counts.tsv", "--samples", "samples.csv")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "counts.tsv").write_text(
        "circ_id\tgene\ta\tb\tunused\nNA\tG1\t3.0\t0\t1\nchr1:1|9\tG2\t0\t0\t1\nx\tG3\t1\t2\t1\n"
    )
    (tmp_path / "samples.csv").write_text("Sample\na\nb\n")
    return tmp_path


def test_the_clean_matrix_is_written_unfiltered_and_may_be_written_again(folder):
    for _ in range(2):
        printed = succeed("circdem", "convert", *FILES, "--output", "clean.csv", cwd=folder).stdout
    assert (folder / "clean.csv").read_text() == "feature_id,a,b\nNA,3,0\nchr1:1|9,0,0\nx,1,2\n"
    assert "unused" in printed


@pytest.mark.parametrize("output", ["samples.csv", "notes.csv"])
def test_another_file_is_not_overwritten(folder, output):
    (folder / "notes.csv").write_text("my notes")
    before = (folder / output).read_bytes()
    refused = run("circdem", "convert", *FILES, "--output", output, cwd=folder)
    assert_one_error(refused.returncode, refused.stderr, output)
    assert (folder / output).read_bytes() == before
