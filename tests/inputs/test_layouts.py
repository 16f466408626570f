"""The general rules that find samples, identifiers and counts in other people's layouts."""

import pytest

from circdem.errors import InputError
from circdem.inputs import read_dataset, read_matrix

NAMES = ("N1", "N10", "T1", "T10")
SHEET = "sample,condition\nT1,t\nT10,t\nN1,n\nN10,n\n"
EXPECTED = {"N1": [1, 5], "N10": [2, 6], "T1": [3, 7], "T10": [4, 8]}


def matrix_with(*patterns):
    """A column per sample for each pattern. Only the first pattern's hold the expected counts."""
    header = [pattern.format(name, n=n) for pattern in patterns for n, name in enumerate(NAMES)]
    rest = ",9" * 4 * (len(patterns) - 1)
    return f"id,{','.join(header)}\nc1,1,2,3,4{rest}\nc2,5,6,7,8{rest}\n"


@pytest.fixture
def counts_of(write):
    def read(matrix, sheet=SHEET, **options):
        return read_matrix(write("m.csv", matrix), write("s.csv", sheet), **options).counts.to_dict("list")

    return read


@pytest.mark.parametrize(
    "patterns",
    [
        ["out/{0}/{0}.sorted.bam"],
        ["GSM10{n}_{0}"],
        ["{0}_S{n}_L001Aligned.out.bam"],
        ["reads.{0}", "CPM.{0}"],
        ["{0}_bsj", "{0}_fsj", "{0}_ratio"],
        ["{0}", "{0}_count"],
    ],
    ids=str,
)
def test_text_that_all_columns_share_is_overlooked(counts_of, patterns):
    assert counts_of("Table S1\n" + matrix_with(*patterns)) == EXPECTED


def test_text_that_all_names_in_the_sheet_share_is_overlooked(counts_of):
    sheet = "sample\n" + "".join(f"raw/{name}.fastq.gz\n" for name in NAMES)
    assert list(counts_of(matrix_with("{0}"), sheet).values()) == list(EXPECTED.values())


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        (["{0}_TPM"], "normalised values"),
        (["{0}_ciri", "{0}_dcc"], "several columns for each sample"),
        (["{0}_L001", "{0}_L002"], "repeats the sample"),
        (["A{0}"], "no such sample"),
    ],
)
def test_doubtful_columns_are_refused(counts_of, patterns, message):
    with pytest.raises(InputError, match=message):
        counts_of(matrix_with(*patterns))


def test_the_sheets_column_that_matches_the_matrix_names_the_samples(write):
    sheet = "sample_id,accession,group\nx1,T1,t\nx2,T10,t\nx3,N1,n\nx4,N10,n\n"
    dataset = read_dataset(write("m.csv", matrix_with("{0}.ciri")), write("s.csv", sheet))
    assert dataset.counts.to_dict("list") == EXPECTED
    assert dataset.samples["condition"].to_dict() == {"N1": "n", "N10": "n", "T1": "t", "T10": "t"}


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("tube,partner\nN1,T1\nT1,N1\nN10,T10\nT10,N10\n", "both 'tube', 'partner' match"),
        ("sample,partner\nN1,T1\nT1,N1\nN10,T10\nT100,N10\n", "lists 'T100'"),
        ("sample,age\nN1,50\nN1,61\nT1,47\n", "repeats the sample 'N1'"),
        ("sample,lane,group\nN1,1,a\nN1,2,b\nT1,1,b\n", "repeats the sample 'N1'"),
    ],
)
def test_doubtful_sheets_are_refused(counts_of, sheet, message):
    with pytest.raises(InputError, match=message):
        counts_of(matrix_with("{0}"), sheet)


def test_a_row_per_run_gives_one_sample(counts_of):
    sheet = "Run,Sample Name\nSRR1,N1\nSRR2,N1\nSRR3,N10\nSRR4,T1\nSRR5,T10\n"
    assert counts_of(matrix_with("{0}"), sheet) == EXPECTED


def long_table(header, row):
    cells = [(name, n + 1, reads) for name, counts in EXPECTED.items() for n, reads in enumerate(counts)]
    return header + "\n" + "".join(row.format(s=name, n=n, c=reads) + "\n" for name, n, reads in cells)


@pytest.mark.parametrize(
    ("header", "row", "columns"),
    [
        ("circ_id,sample,count,cpm", "c{n},{s},{c},0.25", None),
        (",circRNA,variable,value", "{c},c{n},{s},{c}", None),
        ("lib,chrom,start,end,BSJ", "{s}.ciri,chr1,{n},90,{c}", None),
        ("sample_id,chr,start,end,median", "{s},chr1,{n},90,{c}", None),
        ("a,b,x,y", "{s},c{n},9,{c}", "id=b,count=y"),
        ("# no header", "chr1,{n},90,{c},{s}", "chrom=1,start=2,end=3,count=4,sample=5"),
    ],
)
def test_a_long_table_is_pivoted(counts_of, header, row, columns):
    assert counts_of(long_table(header, row), columns=columns) == EXPECTED


def test_a_long_table_without_a_clear_count_is_refused(counts_of):
    with pytest.raises(InputError, match=r"long table.*--columns"):
        counts_of(long_table("sample,circ,x,y", "{s},c{n},9,{c}"))


def test_circomparas_union_keeps_the_junctions_that_it_calls_reliable(counts_of):
    rows = "a,1,9,20,5,1\nb,1,9,20,4,1\na,1,29,40,1,3\na,1,49,60,2,2\nb,1,49,60,1,1\n"
    table = "sample_id,chr,start,end,read.count,n_methods\n" + rows
    assert counts_of(table, "sample\na\nb\n") == {"a": [2], "b": [1]}


def test_isoforms_in_a_matrix_count_once(counts_of):
    matrix = "id,isoform,N1,N10,T1,T10\nc1,x,1,2,3,4\nc1,y,1,2,3,4\nc2,z,5,6,7,8\n"
    assert counts_of(matrix) == EXPECTED
    with pytest.raises(InputError, match="repeats the feature 'c1'"):
        counts_of(matrix.replace("y,1", "y,2"))


def test_columns_name_the_positions_of_a_matrix(write):
    path = write("m.csv", "seq,to,from,a,b\nchr1,200,99,3,4\nTotal,,,3,4\n")
    dataset = read_matrix(path, write("s.csv", "sample\na\nb\n"), columns="chrom=seq,start=from,end=2,base=0")
    assert dataset.counts.to_dict("index") == {"chr1:100-200": {"a": 3, "b": 4}}


@pytest.mark.parametrize(
    ("columns", "content", "message"),
    [
        ("chrom=1,strat=2", "", "Did you mean 'start'"),
        ("chrom=1,start=2,count=4", "", "either id, or chrom, start and end"),
        ("id=1,count=2,base=2", "", "base is 0 or 1"),
        ("id=1,count=1", "", "two meanings"),
        ("id=1", "c1\t4\n", "column of reads"),
        ("id=1,count=7", "c1\t4\n", "count=7, but .* It has 2 columns"),
        ("id=name,count=reads", "name\tn\nc1\t4\n", "count=reads"),
        ("id=1,count=2", "c1\tNA\nc2\t4\n", "line 1: 'NA' has no count"),
        ("chrom=1,start=2,end=3,count=4", "chr1\t5\t9\tx\nchr1\t6\t9\t4\n", "line 1: 'x' is not a number"),
    ],
)
def test_bad_columns(write, columns, content, message):
    write("a.txt", content)
    with pytest.raises(InputError, match=message):
        read_matrix(None, write("s.csv", "sample,file\na,a.txt\n"), columns=columns)


@pytest.mark.parametrize(
    ("strand", "coordinates"),
    [
        ("", "chr1\t10\t20\t.\t1\t+\nchr1\t10\t20\t.\t2\t-\nchr1\t30\t40\t.\t1\t-\n"),
        (
            "-++",
            "Chr\tStart\tEnd\tGene\tJunctionType\tStrand\n"
            "chr1\t10\t20\tA\t1\t+\nchr1\t10\t20\tB\t2\t-\nchr1\t30\t40\tC\t1\t-\n",
        ),
    ],
    ids=["without -an", "with -ss"],
)
def test_dccs_other_options(write, strand, coordinates):
    cells = [f"\t{sign}" for sign in strand] or [""] * 3
    rows = "chr1\t10\t20{}\t3\t4\nchr1\t10\t20{}\t5\t6\nchr1\t30\t40{}\t7\t8\n".format(*cells)
    write("CircCoordinates", coordinates)
    path = write("CircRNACount", "Chr\tStart\tEnd" + "\tStrand" * bool(strand) + "\ta\tb\n" + rows)
    counts = read_matrix(path, write("s.csv", "sample\na\nb\n")).counts
    assert counts["a"].to_dict() == {"chr1:10-20:+": 3, "chr1:10-20:-": 5, "chr1:30-40:-": 7}
