"""Linear counts and gene counts, from each source. Unknown is never 0."""

import gzip
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from circdem.errors import InputError
from circdem.inputs import (
    input_files,
    junction_files,
    library_sizes,
    read_dataset,
    read_junctions,
    read_matrix,
    read_study,
    with_host_counts,
)
from tests.support.shared import shared_path

SHEET = "sample\na\nb\n"
COUNTS = "id,gene,a,b\nchr1:100-200:+,G1,3,0\nchr1:300-400:-,G2,5,6\n"
CIRI = "circRNA_ID\tchr\tcircRNA_start\tcircRNA_end\t#junction_reads\t#non_junction_reads\tgene_id\tstrand\n"


def linear_of(dataset):
    """The layer's rows, with None for unknown."""
    layer = dataset.layers["linear"]
    assert layer.index.equals(dataset.counts.index) and layer.columns.equals(dataset.counts.columns)
    assert set(map(str, layer.dtypes)) == {"float64"}
    assert sum(note.startswith("The linear counts come from") for note in dataset.notes) == 1
    return [[None if np.isnan(value) else value for value in row] for row in layer.to_numpy()]


@pytest.fixture
def read(write):
    def dataset(counts=COUNTS, name="m.csv", sheet=SHEET, **tables):
        paths = {option: write(f"{option}.csv", text) for option, text in tables.items()}
        return read_matrix(counts and write(name, counts), write("s.csv", sheet), **paths)

    return dataset


@pytest.fixture
def merged(write, read):
    def dataset(first, second, name="calls.txt"):
        write(f"a/{name}", first), write(f"b/{name}", second)
        return read(None, sheet=f"sample,file\na,a/{name}\nb,b/{name}\n")

    return dataset


def ciri(start, linear, gene="/n/a"):
    return f"x\tchr1\t{start}\t900\t4\t{linear}\t{gene}\t+\n"


def test_a_row_that_a_file_lacks_has_unknown_linear_reads(merged):
    dataset = merged(CIRI + ciri(10, 7) + ciri(20, 0, "G2,"), CIRI + ciri(10, 9))
    assert linear_of(dataset) == [[7, 9], [0, None]]
    assert dataset.annotations["gene"].tolist() == ["", "G2"]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (CIRI + ciri(10, "x"), r"b/calls.txt, the linear count of chr1:10-900:\+"),
        ("chr1\t9\t900\tFUSIONJUNC_0/5\t0\t+\n", "'b' have no linear counts"),
        (CIRI + "".join(ciri(start, 0) for start in range(10, 20)), "no linear read for 'b'"),
        ('chr1\tCIRIquant\tcircRNA\t10\t900\t1\t+\t.\tcirc_id "x"; bsj 2.000; fsj 5.000;\n', "differently"),
    ],
    ids=range(4),
)
def test_unasked_linear_counts_never_stop_the_reading(merged, second, message):
    dataset = merged(CIRI + ciri(10, 7), second)
    assert dataset.counts.iloc[0, 0] == 4
    assert not dataset.layers
    assert re.search(message, dataset.layer_problems["linear"])


@pytest.mark.parametrize(
    ("folder", "pattern", "linear_reads"),
    [
        ("ciri2", "*", r"\n(\S+)\|(\d+)(?:\t\S+){5}\t(\d+)\t"),
        ("ciri3", "*_CIRI3.txt", r"\n(\S+)\|(\d+)(?:\t\S+){5}\t(\d+)\t"),
        ("ciriquant", "*.gtf", r'circ_id "(\S+)\|(\d+)";.*? fsj (\d+)\.000'),
    ],
)
def test_real_files_of_the_ciri_tools(folder, pattern, linear_reads):
    paths = sorted(shared_path("formats", folder).glob(pattern))
    dataset = read_matrix(None, pd.DataFrame({"sample": [path.stem for path in paths], "file": paths}))
    layer = dataset.layers["linear"].rename(index=lambda name: name[:-2])
    for path in paths:
        expected = {f"{a}-{b}": int(reads) for a, b, reads in re.findall(linear_reads, path.read_text())}
        assert layer[path.stem].dropna().to_dict() == expected


def test_ciriquant_states_library_sizes_which_stay_out_of_a_study():
    paths = sorted(shared_path("formats", "ciriquant").glob("*.gtf"))
    sheet = pd.DataFrame({"sample": list("abcd"), "condition": list("ttcc"), "file": paths})
    stated = [int(re.search(r"Mapped_Reads: (\d+)", path.read_text())[1]) for path in paths]
    assert library_sizes(read_dataset(None, sheet)).tolist() == stated
    assert library_sizes(read_dataset(None, sheet.assign(library_size="9M"))).tolist() == [9e6] * 4
    assert list(read_study(None, sheet).samples) == ["condition", "file"]


def test_ciri3s_matrices(read, write, tmp_path):
    beside = [
        write("out.FSJ_Matrix", "circRNA_ID\ta.sam\tb.sam\t\nchr1:10|900\t7\t9\n"),
        write("out", CIRI + ciri(10, 16, "G1").replace("x", "chr1:10|900")),
    ]
    dataset = read("circRNA_ID\ta.sam\tb.sam\t\nchr1:10|900\t4\t1\nchr1:20|900\t2\t0\n", "out.BSJ_Matrix")
    assert linear_of(dataset) == [[7, 9], [None, None]]
    assert dataset.annotations["gene"].tolist() == ["G1", ""]
    assert input_files(tmp_path / "out.BSJ_Matrix", tmp_path / "s.csv")[2:] == beside


def test_dcc_pairs_by_order_and_may_lack_its_first_circle(read, write):
    write("CircCoordinates", "1\t5\t9\t.\t1\t+\n1\t10\t20\t.\t1\t+\n1\t10\t20\t.\t2\t-\n")
    write("LinearCount", "Chr\tStart\tEnd\ta\tb\n1\t10\t20\t30\t40\n1\t10\t20\t31\t0\n")
    counts = "Chr\tStart\tEnd\ta\tb\n1\t5\t9\t1\t2\n1\t10\t20\t3\t4\n1\t10\t20\t5\t6\n"
    assert linear_of(read(counts, "CircRNACount")) == [[None, None], [30, 40], [31, 0]]
    write("LinearCount", "Chr\tStart\tEnd\ta\n1\t10\t20\t30\n")
    assert "lists 'b'" in read(counts, "CircRNACount").layer_problems["linear"]


def test_dcc_with_a_folder_per_sample(merged, write):
    header = "Chr\tStart\tEnd\tx\n"
    write("a/LinearCount", header + "1\t5\t9\t30\n1\t6\t9\t50\n")
    write("b/LinearCount", header + "1\t5\t9\t40\n")
    dataset = merged(header + "1\t5\t9\t3\n1\t6\t9\t5\n", header + "1\t5\t9\t4\n", "CircRNACount")
    assert linear_of(dataset) == [[30, 40], [50, None]]


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("run/reliable_circexp.csv", "circ_id\ta\tb\n1:99-200:+\t3\t4\n"),
        (
            "run/counts/bks.counts.union.csv",
            "sample_id,chr,start,end,strand,read.count\na,1,99,200,+,3\nb,1,99,200,+,4\n",
        ),
    ],
)
def test_circompara(read, write, tmp_path, name, counts):
    write("run/ccp_bks_linexp.csv", "sample_id,circ_id,lin.reads\nb,1:99-200,40\na,1:99-200,30\n")
    (tmp_path / "circrna_collection").mkdir()
    hosts = "circ_id\tgene_ids\tgene_names\n1:99-200\tE1|E2\tA|B\n"
    write("circrna_collection/circrna_gene_annotation/circ_to_genes.tsv", hosts)
    dataset = read(counts, name)
    assert linear_of(dataset) == [[30, 40]]
    assert dataset.annotations.to_dict("list") == {"gene": ["A|B"], "gene_id": ["E1|E2"]}


@pytest.mark.parametrize(
    "linear",
    [
        "id,b,other,a\nchr1:300-400:-,,1,50\nchr9:1-2:+,1,1,1\n",
        "id;a;b\nchr1:300|400;50;NA\n",
        "chr,start,end,a_fsj,a_bsj,b_fsj,b_bsj\nchr1,299,400,50,5,,6\n",
        "sample,circ_id,linear\na,chr1:300-400,50\nb,chr1:300-400,\n",
    ],
)
def test_given_linear_counts_are_matched_by_name_or_position(read, linear):
    assert linear_of(read(linear=linear)) == [[None, None], [50, None]]


@pytest.mark.parametrize(
    ("linear", "message"),
    [
        ("id,a,c\nchr1:300-400:-,1,2\n", "lists 'b'"),
        ("id,a,b\nG1,1,2\n", "No feature of the counts, such as 'chr1:100-200:\\+'"),
        ("id,a,b\nchr1:300-400:-,1,0.25\n", "line 2, sample 'b'"),
        ("id,a,b\nchr1:300-400:-,1,2\nchr1:300-400:-,1,3\n", "repeats the feature"),
        (COUNTS, "equal the back-spliced counts"),
    ],
)
def test_mismatches_in_given_linear_counts_are_refused(read, linear, message):
    with pytest.raises(InputError, match=message):
        read(linear=linear)


def test_a_real_study_with_gaps():
    counts, samples, linear = (
        shared_path("data", "ms_ciri2", name) for name in ("counts.csv.gz", "samples.csv", "linear.csv.gz")
    )
    layer = read_dataset(counts, samples, linear=linear).layers["linear"]
    pd.testing.assert_frame_equal(layer, pd.read_csv(linear, index_col=0).astype(float))


def junctions(*rows):
    return "".join(f"chr1\t{start}\t{end}\t1\t1\t1\t{reads}\t99\t30\n" for start, end, reads in rows)


@pytest.mark.parametrize("start", [100, 99])
def test_stars_junctions_at_both_ends_are_added(read, write, tmp_path, start):
    write("a.tab", junctions((10, 99, 5), (50, 99, 2), (201, 250, 4), (120, 180, 70)))
    write("b.tab", junctions((401, 500, 8)))
    counts = f"id,a,b\nchr1:{start}-200,3,0\nchr1:300-400,0,6\nchr1:700-800,1,1\n"
    dataset = read(counts, sheet="sample,Junctions\nb,b.tab\na,a.tab\n")
    assert linear_of(dataset) == [[11, 0], [0, 8], [None, None]]
    files = {"a": tmp_path / "a.tab", "b": tmp_path / "b.tab"}
    assert junction_files(dataset) == junction_files(tmp_path / "s.csv") == files
    assert set(files.values()) < set(input_files(tmp_path / "m.csv", tmp_path / "s.csv"))
    assert read_junctions(files["b"]).to_dict("records") == [
        {"chrom": "chr1", "start": 401, "end": 500, "strand": "+", "reads": 8}
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (junctions((401, 500, 8)).replace("chr", ""), "named like '1'"),
        ("chr1\t401\n", "truncated"),
        (None, "not exist"),
    ],
)
def test_bad_junction_files_are_a_problem_of_the_layer(read, write, content, message):
    write("a.tab", junctions((10, 99, 5)))
    if content:
        write("b.tab", content)
    assert message in read(sheet="sample,junctions\na,a.tab\nb,b.tab\n").layer_problems["linear"]


def test_columns_that_count_genes_and_junctions_name_no_files(read):
    dataset = read(sheet="sample,genes,junctions\na,14000,2e5\nb,15000,NA\n")
    assert (dataset.genes, dataset.layer_problems, junction_files(dataset)) == (None, {}, {})


def test_one_real_library_with_stars_files():
    ciri2, junction_file, gene_file = (
        shared_path("formats", "star_one_library", f"SRR444655.{name}.gz")
        for name in ("ciri", "SJ.out.tab", "ReadsPerGene.out.tab")
    )
    own = read_matrix(None, pd.DataFrame({"sample": ["s"], "file": [ciri2]}))
    sheet = pd.DataFrame({"sample": ["s"], "junctions": [junction_file], "genes": [gene_file]})
    dataset = read_matrix(own.counts, sheet)
    linear = dataset.layers["linear"]["s"]
    assert round(linear.notna().mean(), 2) == 0.97
    assert np.log1p(linear).corr(np.log1p(own.layers["linear"]["s"])) > 0.8
    rows = gzip.decompress(gene_file.read_bytes()).decode().splitlines()[4:]
    assert dataset.genes["s"].tolist() == [int(row.split("\t")[1]) for row in rows]


def test_each_library_gives_the_gene_counts_of_its_strand(read, write):
    summary = "N_unmapped\t900\t900\t900\n"
    write("a.tab", summary + "G1\t50\t1\t49\nG2\t20\t0\t20\n")
    write("b.tab", summary + "G1\t60\t31\t29\nG2\t0\t0\t0\n")
    dataset = read(sheet="sample,genes\na,a.tab\nb,b.tab\n")
    assert linear_of(dataset) == [[49, 60], [20, 0]]
    write("b.tab", summary + "G1\t60\t31\t29\n")
    assert "lists others" in read(sheet="sample,genes\na,a.tab\nb,b.tab\n").layer_problems["genes"]


def test_hosts_are_found_by_id_or_name(read):
    hosts = ["ENSG01.7", "B", "A,B", "Y_RNA", "", "absent"]
    counts = "id,Gene Symbol,a,b\n" + "".join(f'c{n},"{host}",2,3\n' for n, host in enumerate(hosts))
    genes = "gene_id,gene_name,b,a\nENSG01.2,A,10,20\nE2,B,1000.4,0\n"
    genes += "E3,Y_RNA,1,1\nE4,Y_RNA,2,2\n__no_feature,,9,9\n"
    dataset = read(counts, genes=genes)
    assert linear_of(dataset) == [[20, 10], [0, 1000], [20, 1010], *[[None, None]] * 3]
    assert dataset.genes.sum().to_dict() == {"a": 23, "b": 1013}
    assert list(dataset.annotations) == ["Gene Symbol", "gene"]
    annotated = replace(dataset, annotations=dataset.annotations.assign(gene_id="E3"))
    assert linear_of(with_host_counts(annotated)) == [[1, 1]] * 6


def test_counts_at_the_junction_come_before_the_hosts(read):
    dataset = read(linear="id,a,b\nchr1:300-400:-,1,2\n", genes="gene,a,b\nG1,10,20\n")
    assert linear_of(with_host_counts(dataset)) == [[None, None], [1, 2]]


def test_genes_under_other_names_are_a_problem_of_the_layer(read):
    dataset = read(genes="gene,a,b\nENSG01,10,20\n")
    assert "No host gene, such as 'G1'" in dataset.layer_problems["linear"]
    assert dataset.genes.shape == (1, 2)


@pytest.mark.parametrize(
    ("genes", "message"),
    [
        ("gene,a,b\nG1,10.25,0.31\nG2,0,7.7\n", "normalised values"),
        ("gene;a;b\nG1;1.234;20\nG2;5;7.000.100\n", "for thousands"),
        ("gene,a,b\nG1,10,\n", "has no count"),
    ],
)
def test_gene_counts_must_be_counts(read, genes, message):
    with pytest.raises(InputError, match=message):
        read(genes=genes)
