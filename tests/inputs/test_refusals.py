"""Bad input stops with a message that names the file, the place and the cause."""

import gzip
import zipfile

import pytest

from circdem.errors import InputError
from circdem.inputs import input_files, limits, read_matrix, read_study

HEAD = "id,N1,N2,T1,T2\nc1,1,2,3,4\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEAD + "c2,1,0.25,3,4\n", r"line 3, sample 'N2': '0.25' .*ratios, CPM"),
        (HEAD + "\n\nc2,1,2,-3,4\n", r"line 5, sample 'T1': '-3' is negative"),
        (HEAD + "c2,1,2,NA,4\n", "'NA' has no count"),
        (HEAD + "c2,1,,3,4\n", "sample 'N2': the cell has no count"),
        (HEAD + "c2,1,2,inf,4\n", "'inf' is not a number"),
        (HEAD + "c2,1,2,1_0,4\n", "'1_0' is not a number"),
        (HEAD + "c2,1,2,1e400,4\n", "too large"),
        (HEAD + 'c2,1,2,"1,234",4\n', "thousands separators"),
        (HEAD + "c2,1,2,1.500,4\n", "thousands separators"),
        ("id;N1;N2;T1;T2\nc1;1.000;2;3;4\n", "thousands separators"),
        ("id,N1,N2,T1,T2\nc1,1,0.5,1,1\nc2,1,1,0,0.5\n", "look like ratios"),
        (HEAD + "c1,1,2,3,4\n", "line 3 repeats the feature 'c1' of line 2"),
        (HEAD + ",1,2,3,4\n", "line 3: .*no identifier"),
        ("id,N1,N2,T1,T2,N1\nc1,1,2,3,4,5\n", "repeats the sample 'N1', in columns 2 and 6"),
        ("id,N1,N2,T1,T02\nc1,1,2,3,4\n", r"lists 'T2', but .* no such sample. Did you mean 'T02'\?"),
        ("id,N1,N2,T1,T2\nc1,1,0,3,4\n", "no reads at all for 'N2'"),
        (HEAD + "c2,1,2", "line 3 has 3 cells .* truncated"),
        (HEAD + "c2,1,2,3,", "line 3 .* truncated"),
        (HEAD + "c2,1,2,3,4\nc3,1,200,2,3,4\n", "line 4 has 6 cells"),
        ("id,N1,N2,T1,T2\nc1,1,2,3,4,10\n", "one name fewer"),
        ("junction,N1,N2,T1,T2,\nc1,1,2,3,4,10\n", "one name fewer"),
        ('id,N1,N2,T1,T2,note\nc1,1,2,3,4,"a\nc2,1,2,3,4,b\n', "line 2 has a quotation mark"),
        ('id,N1,N2,T1,T2,note\nc1,1,2,3,4,"a\nc2,1,2,3,4,b"\nc3,1,2,3,4,c\n', "line 2 has a quotation mark"),
        ("id,c1,c2\nN1,1,2\nN2,1,2\nT1,1,2\nT2,1,2\n", "samples in its rows"),
        ("N1,N2,T1,T2\n1,2,3,4\n", "no column of circRNA identifiers"),
        ("id,N1,N2,T1,T2\n", "no rows of counts"),
        ("\n", "is empty"),
        (HEAD.encode("utf-16"), "not UTF-8"),
        (HEAD.encode("utf-16-le"), "not UTF-8"),
        ((HEAD + "é,1,2,3,4\n").encode("cp1252"), "not UTF-8"),
    ],
)
def test_bad_matrices(write, sheet, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read_study(write("m.csv", content), sheet)
    assert "m.csv" in str(caught.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("N1,a\nN2,a\nT1,b\nT2,b\n", "no column of sample names"),
        ("sample,tissue\nN1,a\nN2,a\nT1,b\nT2,b\n", "no column of groups.*'tissue'"),
        ("sample,treatment,genotype\nN1,a,x\nN2,a,y\nT1,b,x\nT2,b,y\n", "'treatment', 'genotype'"),
        ("sample,group,Group\nN1,a,a\nN2,a,b\nT1,b,a\nT2,b,b\n", "two columns named 'group'"),
        ("sample,group\nN1,a\nN1,a\nT1,b\nT2,b\n", "line 3 repeats the sample 'N1'"),
        ("sample,group\nN1,a\n,a\nT1,b\nT2,b\n", "line 3 has no sample name"),
        ("sample,group\nN1,a\nN2,\nT1,b\nT2,b\n", "no group for 'N2'"),
        ("sample,group\nN1,a\nT1,b\nT2,b\n", "group 'a' has only the sample 'N1'"),
        ("sample,group\nN1,a\nN2,a\n", "only the group 'a'"),
        ("sample,group\nN1,a\nN2,a\nT1,b\nT2,c\n", "3 groups.*--compare"),
        ("sample,group\nN1,a,f\nN2,a,m\nT1,b,f\nT2,b,m\n", "one name fewer"),
        ("sample,group\n", "lists no samples"),
    ],
)
def test_bad_sheets(write, matrix, content, message):
    with pytest.raises(InputError, match=message) as caught:
        read_study(matrix, write("s.csv", content))
    assert "s.csv" in str(caught.value) or "sample sheet" in str(caught.value)


@pytest.mark.parametrize(("listed", "column"), [("WT+", "WT-"), ("01", "1"), ("a-1\na+1", "a.1")])
def test_names_that_only_look_alike_do_not_match(write, listed, column):
    with pytest.raises(InputError, match="no such sample"):
        read_matrix(write("m.csv", f"id,{column}\nc1,3\n"), write("s.csv", f"sample\n{listed}\n"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.csv.gz", gzip.compress(HEAD.encode())[:-12], "truncated"),
        ("m.csv.gz", HEAD.encode(), "not the gzip file"),
        ("m.csv", gzip.compress(HEAD.encode()), "must end in .gz"),
        ("m.xlsx", HEAD.encode(), "cannot be read as an xlsx"),
        ("LinearCount", HEAD.encode(), "linear reads"),
    ],
    ids=range(5),
)
def test_files_that_are_not_what_they_seem(write, sheet, name, content, message):
    with pytest.raises(InputError, match=message):
        read_study(write(name, content), sheet)


def test_paths_that_are_no_files(tmp_path, sheet):
    with pytest.raises(InputError, match="does not exist"):
        read_study(str(tmp_path / "absent.csv"), str(sheet))
    with pytest.raises(InputError, match="does not exist"):
        input_files(tmp_path / "absent.csv", sheet)
    with pytest.raises(InputError, match="not an ordinary file"):
        read_study(tmp_path, sheet)


def test_too_many_features_are_refused_before_parsing(write, sheet):
    # Parsing would stop at line 3, on the repeated feature.
    packed = gzip.compress((HEAD + "c1,1,2,3,4\n" * 2_100_000).encode(), 1)
    with pytest.raises(InputError, match="more than 2,000,000 features"):
        read_study(write("m.csv.gz", packed), sheet)


def test_too_many_cells_are_refused_before_parsing(write, sheet):
    header = "id,N1,N2,T1,T2," + ",".join(f"s{number}" for number in range(1990))
    with pytest.raises(InputError, match="more than 200,000,000 cells"):
        read_study(write("m.csv", header + "\nc1" * 110_000), sheet)


def test_too_many_samples(write, matrix):
    with pytest.raises(InputError, match="more than 2,000 samples"):
        read_matrix(matrix, write("s.csv", "sample\n" + "".join(f"s{number}\n" for number in range(2001))))


def test_a_gzip_file_of_one_endless_line(write, sheet):
    with pytest.raises(InputError, match="bytes in one line"):
        read_study(write("m.csv.gz", gzip.compress(b"0" * 1_000_000) * 3000), sheet)


def test_files_that_expand_past_the_limit(write, sheet, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_BYTES", 100_000)
    monkeypatch.setattr(limits, "MAX_WORKBOOK_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / "m.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 200_000)
    for path in (tmp_path / "m.xlsx", write("m.csv.gz", gzip.compress((HEAD * 10_000).encode()))):
        with pytest.raises(InputError, match="100,000 bytes once unpacked"):
            read_study(path, sheet)


def test_a_matrix_at_the_limit_is_read(write, sheet, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 8)
    assert read_study(write("m.csv", HEAD + "c2,1,2,3,4\n"), sheet).counts.shape == (2, 4)
    with pytest.raises(InputError, match="more than 8 cells"):
        read_study(write("m.csv", HEAD + "c2,1,2,3,4\nc3,1,2,3,4\n"), sheet)
