import gzip
import zipfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from circdem.cli import app
from circdem.errors import InputError
from tests.support.commands import assert_one_error, run

FILES = ("--counts", "counts.tsv", "--samples", "samples.csv")
CLEAN = "feature_id,a,b\nNA,3,0\nchr1:1|9,0,0\nx,1,2\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "counts.tsv").write_text(
        "circ_id\tgene\ta\tb\tunused\nNA\tG1\t3.0\t0\t1\nchr1:1|9\tG2\t0\t0\t1\nx\tG3\t1\t2\t1\n"
    )
    (tmp_path / "samples.csv").write_text("Sample\na\nb\n")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def convert(*options):
    return CliRunner().invoke(app, ["convert", *FILES, *options], catch_exceptions=False).output


def test_the_clean_matrix_is_written_unfiltered_and_may_be_written_again():
    for _ in range(2):
        printed = convert("--output", "clean.csv")
    assert Path("clean.csv").read_text() == CLEAN
    assert "unused" in printed


def test_a_table_of_results_is_not_overwritten(folder):
    Path("x.csv").write_text("feature_id,pvalue\nx,0.1\n")
    refused = run("circdem", "convert", *FILES, "--output", "x.csv", cwd=folder)
    assert_one_error(refused.returncode, refused.stderr, "x.csv", "--force")
    assert Path("x.csv").read_text() == "feature_id,pvalue\nx,0.1\n"
    convert("--output", "x.csv", "--force")
    assert Path("x.csv").read_text() == CLEAN


def test_not_even_force_replaces_an_input():
    with pytest.raises(InputError, match="one of the inputs"):
        convert("--output", "samples.csv", "--force")
    assert Path("samples.csv").read_text() == "Sample\na\nb\n"


def test_nothing_is_written_if_one_output_is_refused():
    Path("notes.csv").write_text("my notes")
    with pytest.raises(InputError, match=r"notes\.csv exists"):
        convert("--output", "clean.csv", "--annotation-output", "notes.csv")
    with pytest.raises(InputError, match="same file"):
        convert("--output", "clean.csv", "--annotation-output", "./clean.csv")
    with pytest.raises(InputError, match="needs linear counts, and these inputs have none"):
        convert("--output", "clean.csv", "--linear-output", "linear.csv")
    assert not Path("clean.csv").exists()


def test_a_packed_output_holds_the_plain_name_and_may_be_written_again():
    for name in ["o.csv.gz", "o.csv.zip"] * 2:
        convert("--output", name)
    packed = Path("o.csv.gz").read_bytes()
    assert packed[10:16] == b"o.csv\0"  # RFC 1952: the name follows a header of ten bytes
    assert gzip.decompress(packed).decode() == CLEAN
    with zipfile.ZipFile("o.csv.zip") as archive:
        assert {name: archive.read(name).decode() for name in archive.namelist()} == {"o.csv": CLEAN}


def test_the_linear_counts_and_the_annotation_are_written_and_read_back():
    Path("genes.csv").write_text("gene,b,a\nG1,20,10\nG3,0,30\n")
    convert(
        *("--genes", "genes.csv", "--output", "o.csv"),
        *("--linear-output", "l.csv", "--annotation-output", "a.csv"),
    )
    assert Path("l.csv").read_text() == "feature_id,a,b\nNA,10,20\nchr1:1|9,,\nx,30,0\n"
    assert Path("a.csv").read_text() == "feature_id,gene\nNA,G1\nchr1:1|9,G2\nx,G3\n"
    convert("--linear", "l.csv", "--output", "o.csv", "--linear-output", "again.csv")
    assert Path("again.csv").read_text() == Path("l.csv").read_text()


def test_hosts_from_a_gtf_lead_to_their_counts():
    Path("counts.tsv").write_text("circ_id\ta\tb\nchr1:100|200\t3\t4\n")
    Path("genes.csv").write_text("gene_id,a,b\nENSG01,10,20\nENSG02,5,5\n")
    Path("g.gtf").write_text('chr1\tx\texon\t100\t200\t.\t+\t.\tgene_id "ENSG01.4"; gene_name "HIPK3";\n')
    convert("--genes", "genes.csv", "--gtf", "g.gtf", "--output", "o.csv", "--linear-output", "l.csv")
    assert Path("l.csv").read_text() == "feature_id,a,b\nchr1:100|200,10,20\n"


def test_a_failed_library_is_kept_only_on_request():
    Path("samples.csv").write_text("Sample\na\nb\nc\n")
    rows = "".join(f"c{row},{100 + row},{200 - row},{int(row == 1)}\n" for row in range(6))
    Path("counts.tsv").write_text("id,a,b,c\n" + rows)
    with pytest.raises(InputError, match="--keep-shallow"):
        convert("--output", "o.csv")
    assert "'c' (1)" in convert("--output", "o.csv", "--keep-shallow")
