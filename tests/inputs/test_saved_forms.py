"""However a matrix or a sheet was saved, it reads the same."""

import csv
import gzip
import io

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from circdem.core.files import write_csv
from circdem.errors import InputError
from circdem.inputs import blocks, read_matrix, read_study, study_from_frames

MATRIX = [
    ["circ_id", "gene", "N1", "N2", "T1", "T2"],
    ["chr1:10|20", "A,B;C", 1, 2, 30, 4],
    ["NA", "NA", 0, 5, 0, 1200],
    ["007", '=5" <b>', 9, 0, 1, 0],
]
SHEET = [["sample_id", "condition", "age"], ["T1", "tumour", 50], ["N1", "normal", 61]]
SHEET += [["T2", "tumour", 47], ["N2", "normal", 39]]


def text(rows, **options):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **options}).writerows(rows)
    return buffer.getvalue()


def workbook(**worksheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in worksheets.items():
        worksheet = book.create_sheet(title)
        for row in rows:
            worksheet.append(row)
        for cell in (cell for row in worksheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def numbered(rows):
    return [[number, *row] for number, row in enumerate(rows[1:], start=1)]


def as_r_writes(rows, separator):
    return text(rows, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC)


FORMS = {
    "plain.csv": text,
    "tabs.csv": lambda rows: text(rows, delimiter="\t"),
    "semicolons.csv": lambda rows: text(rows, delimiter=";"),
    "pipes.txt": lambda rows: text(rows, delimiter="|"),
    "crlf.csv": lambda rows: text(rows, lineterminator="\r\n"),
    "cr.csv": lambda rows: text(rows, lineterminator="\r"),
    "python_on_windows.csv": lambda rows: text(rows, lineterminator="\r\r\n"),
    "no_last_break.csv": lambda rows: text(rows).rstrip(),
    "bom_and_quotes.csv": lambda rows: "\ufeff" + text(rows, quoting=csv.QUOTE_ALL),
    "upper_header.csv": lambda rows: text([[name.upper().replace("_", " ") for name in rows[0]], *rows[1:]]),
    "padded.csv": lambda rows: text([[f" {cell} " for cell in row] for row in rows]),
    "empty_rows.csv": lambda rows: text([[], rows[0], ["", "", ""], *rows[1:3], [" "], *rows[3:], [], []]),
    "title.csv": lambda rows: "Sample group file for N1, N2 and T1\n\n" + text(rows),
    "excel_title.csv": lambda rows: text([["Table S1", *[""] * (len(rows[0]) - 1)], *rows]),
    "separator_hint.csv": lambda rows: "sep=;\n" + text(rows, delimiter=";"),
    "comments.csv": lambda rows: "# made today\n" + text(rows[:2]) + "# checked\n" + text(rows[2:]),
    "margins.csv": lambda rows: text([["", *row, "", ""] for row in rows]),
    "trailing_in_rows.csv": lambda rows: text([rows[0], *([*row, ""] for row in rows[1:])]),
    "pandas_index.csv": lambda rows: text([["", *rows[0]], *numbered(rows)]),
    "pandas_twice.csv": lambda rows: text([["", "Unnamed: 0", *rows[0]], *numbered([[], *numbered(rows)])]),
    "write_csv.csv": lambda rows: as_r_writes([["", *rows[0][1:]], *rows[1:]], ","),
    "write_table.txt": lambda rows: as_r_writes([rows[0][1:], *rows[1:]], " "),
    "write_table_tabs.txt": lambda rows: as_r_writes([rows[0][1:], *rows[1:]], "\t"),
    "write_table_numbered.txt": lambda rows: as_r_writes([rows[0], *numbered(rows)], "\t"),
    "write_table_via_excel.csv": lambda rows: text([[*rows[0][1:], ""], *rows[1:]]),
    "packed.tsv.gz": lambda rows: gzip.compress(text(rows, delimiter="\t").encode()),
    "book.xlsx": lambda rows: workbook(only=rows),
    "titled.xlsx": lambda rows: workbook(about=[["Read me"]], data=[["Table S1"], [], *rows]),
}


def assert_is_the_example(study):
    assert list(study.counts.index) == ["chr1:10|20", "NA", "007"]
    assert study.counts.to_dict("list") == {
        "N1": [1, 0, 9],
        "N2": [2, 5, 0],
        "T1": [30, 0, 1],
        "T2": [4, 1200, 0],
    }
    assert set(map(str, study.counts.dtypes)) == {"int64"}
    assert study.annotations.to_numpy().tolist() == [["A,B;C"], ["NA"], ['=5" <b>']]
    assert list(study.samples.index) == list(study.counts.columns) == ["N1", "N2", "T1", "T2"]
    assert study.samples.to_numpy().tolist() == [["A", "61"], ["A", "39"], ["B", "50"], ["B", "47"]]
    assert study.group_names == ("normal", "tumour")


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_result(write, name):
    counts, samples = write(f"m_{name}", FORMS[name](MATRIX)), write(f"s_{name}", FORMS[name](SHEET))
    assert_is_the_example(read_study(counts, samples))


@pytest.mark.parametrize("name", ["plain.csv", "crlf.csv", "empty_rows.csv", "write_table_tabs.txt"])
@pytest.mark.parametrize("size", [1, 30])
def test_where_blocks_end_changes_nothing(write, monkeypatch, name, size):
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", size)
    assert_is_the_example(read_study(write("m.txt", FORMS[name](MATRIX)), write("s.csv", text(SHEET))))


def test_a_space_before_a_quoted_name(write, sheet):
    study = read_study(write("m.csv", 'id, gene, N1, N2, T1, T2\n "c1", "A", 1, 2, 3, 4\n'), sheet)
    assert study.annotations.to_dict("index") == {"c1": {"gene": "A"}}


def test_accents_stored_in_two_ways(write):
    counts = write("m.csv", "id,Zoe\u0301,b,c,d\nc1,1,2,3,4\n")
    study = read_study(counts, write("s.csv", "sample,group\nZoé,traité\nb,traite\u0301\nc,WT\nd,WT\n"))
    assert (study.group_names, study.counts.loc["c1", "Zoé"]) == (("WT", "traité"), 1)


def test_one_workbook_can_hold_both_tables(write):
    path = write("both.xlsx", workbook(samples=SHEET, counts=MATRIX))
    assert_is_the_example(read_study(path, path))


def test_two_worksheets_of_counts_are_not_guessed_between(write, sheet):
    with pytest.raises(InputError, match=r"\[linear\] and .*\[circular\] both"):
        read_study(write("two.xlsx", workbook(linear=MATRIX, circular=MATRIX)), sheet)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda frame: frame,
        lambda frame: frame.set_index(frame.columns[0]),
        lambda frame: frame.set_index(frame.columns[0]).rename_axis(None),
        lambda frame: frame.set_axis(frame.index.to_numpy() * 3 + 1),
        lambda frame: frame.astype(dict.fromkeys(frame.select_dtypes("number"), float)),
        lambda frame: frame.convert_dtypes(),
    ],
)
def test_data_frames(arrange):
    counts, samples = (arrange(pd.DataFrame(rows[1:], columns=rows[0])) for rows in (MATRIX, SHEET))
    assert_is_the_example(study_from_frames(counts, samples))


def test_data_frames_get_the_same_checks():
    counts, samples = (pd.DataFrame(rows[1:], columns=rows[0]) for rows in (MATRIX, SHEET))
    with pytest.raises(InputError, match="count table, row 2, sample 'N2': the cell has no count"):
        study_from_frames(counts.assign(N2=[1, None, 2]), samples)
    with pytest.raises(InputError, match="no column of circRNA identifiers"):
        study_from_frames(counts.iloc[:, 2:], samples)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("3,0;12,0;0;7,00", [3, 12, 0, 7]),
        ("3.000;12.000;0;7.000", [3, 12, 0, 7]),
        ("1e+05;3.0;+2;1,2E+03", [100_000, 3, 2, 1200]),
        ("1.234.567;1 234;1'234;1,234.00", [1_234_567, 1234, 1234, 1234]),
    ],
)
def test_spellings_of_counts(write, sheet, cells, expected):
    ones = ";".join(["1.000" if "3.000" in cells else "1"] * 4)
    study = read_study(write("m.csv", f"id;N1;N2;T1;T2\nc1;{cells}\nc2;{ones}\n"), sheet)
    assert study.counts.loc["c1"].tolist() == expected


def test_halves_go_to_the_even_neighbour_and_are_reported(write, sheet):
    study = read_study(write("m.csv", "id,N1,N2,T1,T2\nc1,0.5,1.5,2.5,4\nc2,1,1,1,1\n"), sheet)
    assert study.counts.loc["c1"].tolist() == [0, 2, 2, 4]
    assert "Rounded 3 counts" in study.notes[0]


@pytest.mark.parametrize("header", ["id,1,2,01,002", "id,X1,X2,X01,X002"])
def test_samples_named_by_numbers(write, header):
    counts = write("m.csv", f"My counts\n{header}\n10,2,1,3,4\n11,1,2,5,6\n")
    study = read_study(counts, write("s.csv", "sample,group\n002,1\n01,1\n2,0\n1,0\n"))
    assert study.counts.loc["10"].to_dict() == {"1": 2, "2": 1, "01": 3, "002": 4}
    assert study.group_names == ("0", "1")


def test_names_that_r_and_detectors_rewrote(write):
    counts = write("m.csv", "id,a.1,B2.sam,c_3,D4.Chimeric.out.junction\nc1,1,2,3,4\n")
    matrix = read_matrix(counts, write("s.csv", "sample\nD4\nc 3\nb2\na-1\n"))
    assert matrix.counts.loc["c1"].to_dict() == {"a-1": 1, "b2": 2, "c 3": 3, "D4": 4}
    assert "4 samples spelt differently" in matrix.notes[0]


def test_annotations_are_carried_and_other_samples_are_listed(write, sheet):
    rows = "gene,circRNA,start,N1,X9,N2,T1,T2,note\nG1,c1,100,1,NA,2,3,4,\n"
    rows += "G1,c2,200,1,7,2,3,4,new\nTotal,Total,,2,7,4,6,8,\n"
    study = read_study(write("m.csv", rows), sheet)
    assert study.annotations.to_dict("index") == {
        "c1": {"gene": "G1", "start": "100", "note": ""},
        "c2": {"gene": "G1", "start": "200", "note": "new"},
    }
    assert study.counts.to_numpy().tolist() == [[1, 2, 3, 4]] * 2
    assert "Ignored 1 column" in study.notes[0] and "'X9'" in study.notes[0]
    assert "Skipped the row 'Total'" in study.notes[1]


def test_a_cell_may_hold_a_line_break(write, sheet):
    study = read_study(write("m.csv", 'id,note,N1,N2,T1,T2\nc1,"a,\nb",1,2,3,4\nc2,,5,6,7,8\n'), sheet)
    assert study.annotations["note"].tolist() == ["a,\nb", ""]


def test_our_own_output_reads_back(write, tmp_path):
    sheet = write("s.csv", "sample\n=A1\n-b\n")
    write_csv(pd.DataFrame({"feature_id": ["c1"], "=A1": [1], "-b": [2]}), tmp_path / "m.csv")
    assert read_matrix(tmp_path / "m.csv", sheet).counts.loc["c1"].to_dict() == {"=A1": 1, "-b": 2}


NAMES = st.text("abNA019 ,;|\"'<>=#$é-", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(
    features=st.lists(NAMES, min_size=1, max_size=5, unique=True),
    samples=st.lists(NAMES, min_size=2, max_size=4, unique=True),
    separator=st.sampled_from(",;\t"),
)
def test_awkward_names_come_back_as_written(tmp_path_factory, features, samples, separator):
    folder = tmp_path_factory.mktemp("names")
    counts = [[row * 10 + column + 1 for column in range(len(samples))] for row in range(len(features))]
    frame = pd.DataFrame(counts, index=pd.Index(features, name="feature_id"), columns=samples)
    frame.to_csv(folder / "m.txt", sep=separator)
    pd.DataFrame({"sample_id": samples, "condition": "x"}).to_csv(folder / "s.txt", sep=separator)
    pd.testing.assert_frame_equal(read_matrix(folder / "m.txt", folder / "s.txt").counts, frame)
