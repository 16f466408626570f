"""The traps of detector output that the real files do not happen to show."""

import pytest

from circdem.errors import InputError
from circdem.inputs import blocks, input_files, read_matrix

CIRI_HEADER = (
    "circRNA_ID\tchr\tcircRNA_start\tcircRNA_end\t#junction_reads\tgene_id\tstrand\tjunction_reads_ID\n"
)
BED = "chr1\t99\t200\t1s\t7\t-\n"
PARSED = "chr1\t99\t200\tFUSIONJUNC_0/5\t0\t+\n"
GTF = 'chr1\tCIRIquant\tcircRNA\t100\t200\t0.1\t-\t.\tcirc_id "x"; {}\n'
COORDINATES = (
    "Chr\tStart\tEnd\tGene\tJunctionType\tStrand\nchr1\t100\t200\tA\t1\t+\nchr1\t100\t200\tB\t1\t-\n"
)


def ciri(reads=3, strand="-", chromosome="chr1", start=100):
    return f"x\t{chromosome}\t{start}\t200\t{reads}\tG1,\t{strand}\t{'read,' * reads}\n"


@pytest.fixture
def merge(write):
    def merged(*contents, name="calls.txt", **options):
        rows = [f"s{number},{number}/{name}\n" for number in range(len(contents))]
        for number, content in enumerate(contents):
            write(f"{number}/{name}", content)
        return read_matrix(None, write("sheet.csv", "Sample,File\n" + "".join(rows)), **options)

    return merged


def rows(matrix):
    return {feature: row.tolist() for feature, row in matrix.counts.iterrows()}


def test_a_junction_without_a_strand_joins_the_one_that_has_it(merge):
    matrix = merge(PARSED, CIRI_HEADER + ciri())
    assert rows(matrix) == {"chr1:100-200:-": [5, 3]}
    assert matrix.annotations["gene"].tolist() == ["G1"]


def test_opposite_strands_stay_apart(merge):
    matrix = merge(CIRI_HEADER + ciri(2, "+"), CIRI_HEADER + ciri(3, "-"), PARSED)
    assert rows(matrix) == {
        "chr1:100-200": [0, 0, 5],
        "chr1:100-200:+": [2, 0, 0],
        "chr1:100-200:-": [0, 3, 0],
    }


def test_rows_follow_the_genome(merge):
    calls = ciri(chromosome="chr10") + ciri(chromosome="chr2") + ciri(chromosome="chr2", start=20)
    assert list(rows(merge(CIRI_HEADER + calls))) == ["chr2:20-200:-", "chr2:100-200:-", "chr10:100-200:-"]


def test_a_row_of_totals_is_no_junction(merge):
    assert rows(merge(PARSED + PARSED.replace("chr1", "Total"))) == {"chr1:100-200": [5]}


def test_a_very_long_list_of_reads(merge):
    assert rows(merge(CIRI_HEADER + ciri(100_000))) == {"chr1:100-200:-": [100_000]}


def test_find_circ_without_header_or_category(merge):
    tail = "\t0" * 10 + "\n"
    calls = f"chr1\t5\t9\tx_norm_1\t40\t+{tail}chr1\t99\t200\tx_circ_1\t6\t-{tail}"
    assert rows(merge(calls)) == {"chr1:100-200:-": [6]}


def test_circompara_files_per_sample(merge):
    assert rows(merge("circ_id\ts\n1:99-200:+\t3.5\n", file_format="circompara2")) == {"1:100-200:+": [4]}


def test_dcc_files_per_sample_pair_by_position(merge, write, tmp_path):
    beside = write("0/CircCoordinates", COORDINATES)
    matrix = merge("Chr\tStart\tEnd\tx\nchr1\t100\t200\t4\nchr1\t100\t200\t9\n", name="CircRNACount")
    assert rows(matrix) == {"chr1:100-200:+": [4], "chr1:100-200:-": [9]}
    assert input_files(None, tmp_path / "sheet.csv") == [
        tmp_path / "sheet.csv",
        tmp_path / "0/CircRNACount",
        beside,
    ]
    with pytest.raises(InputError, match="must come from one run"):
        merge("Chr\tStart\tEnd\tx\nchr1\t150\t200\t4\n", name="CircRNACount")


@pytest.mark.parametrize("end", ["End", "Stop"])
def test_matrices_with_a_strand_column(write, end):
    counts = write("m.txt", f"Chr\tStart\t{end}\tStrand\ta\tb\n1\t1e+05\t100200\t-\t4\t5\n")
    assert rows(read_matrix(counts, write("s.csv", "sample\na\nb\n"))) == {"1:100000-100200:-": [4, 5]}


def test_a_long_table_with_strands(write):
    table = "sample_id\tchr\tstart\tend\tstrand\tread.count\tn_methods\na\t1\t99\t200\t+\t4\t2\n"
    sheet = write("s.csv", "sample\na\n")
    assert rows(read_matrix(write("bks.csv", table), sheet)) == {"1:100-200:+": [4]}
    with pytest.raises(InputError, match=r"repeats the junction 1:100-200:\+ for 'a'"):
        read_matrix(write("bks.csv", table + "a\t1\t99\t200\t+\t6\t2\n"), sheet)


@pytest.mark.parametrize(
    ("contents", "options", "message"),
    [
        ([BED], {}, "--format circrna_finder"),
        (["circ_id\ts\n1:99-200\t3\n"], {}, "--format circompara2"),
        ([BED], {"name": "s_filteredJunctions_fw.bed", "file_format": "circrna_finder"}, "linear reads"),
        ([PARSED], {"file_format": "circrna_finder"}, "laid out as circexplorer2"),
        ([BED], {"file_format": "circrnafinder"}, "Did you mean 'circrna_finder'"),
        ([GTF.format("bsj 3.000; rnaser_bsj 9.000;")], {}, "line 1: .*RNase R"),
        ([GTF.format("fsj 3.000;")], {}, "bsj is missing"),
        ([CIRI_HEADER + ciri() + ciri()], {}, "calls.txt repeats the junction chr1:100-200:- for 's0'"),
        ([CIRI_HEADER + ciri() + ciri(start=300)], {}, "line 3: the start, 300, lies after"),
        ([CIRI_HEADER + ciri(strand="x")], {}, "'x' is not a strand"),
        ([CIRI_HEADER + ciri(), CIRI_HEADER], {}, "'s1' has no reads"),
        ([CIRI_HEADER + ciri(), CIRI_HEADER + ciri(chromosome="1")], {}, "one reference genome"),
        (["chr1\t5\t9\t3\n" + PARSED], {}, "line 1 is not laid out like"),
        ([GTF.format("bsj 3.000;").lower() + GTF.format("bsj 3.000;")], {}, "line 1 is not laid out like"),
        ([ciri()], {}, "lost its header"),
        ([""], {}, "is empty"),
    ],
)
def test_refusals(merge, contents, options, message):
    with pytest.raises(InputError, match=message):
        merge(*contents, **options)


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("sample\na\n", "--counts, or add .* 'file'"),
        ("sample,file\na,\n", "no file for sample 'a'"),
        ("sample,file\na,absent.txt\n", "relative to the sheet"),
        ("sample,file\na,calls.txt\nb,./calls.txt\n", "for both 'a' and 'b'"),
    ],
)
def test_bad_file_columns(write, sheet, message):
    write("calls.txt", PARSED)
    with pytest.raises(InputError, match=message):
        read_matrix(None, write("s.csv", sheet))


@pytest.mark.parametrize(
    "content", [CIRI_HEADER + ciri(), PARSED, "##Sample: a\n" + GTF.format("bsj 3.000;")]
)
def test_one_samples_file_is_not_a_matrix(write, sheet, content):
    with pytest.raises(InputError, match="a file per sample"):
        read_matrix(write("calls.txt", content), sheet)


def test_an_oddity_far_down_loses_and_repeats_no_row(merge, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_CHARACTERS", 100)
    lines = [ciri(start=start) for start in range(1, 41)]
    matrix = merge(CIRI_HEADER + "".join([*lines[:9], "\n", *lines[9:30], "# checked\n", *lines[30:]]))
    assert rows(matrix) == {f"chr1:{start}-200:-": [3] for start in range(1, 41)}
    with pytest.raises(InputError, match=r"line 42: '1\.000' is not a position"):
        merge(CIRI_HEADER + "".join(lines) + ciri(start="1.000"))
