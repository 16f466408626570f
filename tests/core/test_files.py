import pandas as pd
import pytest

from circdem.core.files import atomically, write_csv


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1"])
def test_a_formula_stays_text_in_cells_and_headers(tmp_path, text):
    write_csv(pd.DataFrame({text: [text]}), tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text() == f"'{text}\n'{text}\n"


@pytest.mark.parametrize("text", ["+", "-", "-1.5", "NA", "chr1:10|20", "a=b"])
def test_harmless_text_is_unchanged(tmp_path, text):
    write_csv(pd.DataFrame({"name": [text], "change": [-1.5]}), tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text() == f"name,change\n{text},-1.5\n"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="midway"), atomically(tmp_path / "file") as partial:
        partial.write_text("ne")
        raise OSError("midway")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"file": "old"}
