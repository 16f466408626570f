"""Real detector output, against counts taken from the same files by plain string splitting."""

import gzip
import re

import pandas as pd
import pytest

from circdem.errors import InputError
from circdem.inputs import input_files, read_matrix, read_study
from tests.support.shared import shared_path, shared_study


def lines_of(path, separator="\t"):
    return [line.replace('"', "").split(separator) for line in path.read_text().splitlines()]


def ciri(path):
    return {f"{row[0].replace('|', '-')}:{row[10]}": int(row[4]) for row in lines_of(path)[1:]}


def ciriquant(path):
    found = re.findall(r'\t([+-])\t\.\tcirc_id "(\S+)\|(\d+)";.*? bsj (\d+)\.000;', path.read_text())
    return {f"{start}-{end}:{strand}": int(reads) for strand, start, end, reads in found}


def bed_name(row):
    return f"{row[0]}:{int(row[1]) + 1}-{row[2]}"


def annotated(path):
    return {f"{bed_name(row)}:{row[5]}": int(row[3].split("/")[1]) for row in lines_of(path)}


def parsed(path):
    return {bed_name(row): int(row[3].split("/")[1]) for row in lines_of(path)}


def find_circ(path):
    return {f"{bed_name(row)}:{row[5]}": int(row[4]) for row in lines_of(path) if "_circ_" in row[3]}


def bed(path):
    return {f"{bed_name(row)}:{row[5]}": int(row[4]) for row in lines_of(path)}


def non_zero(counts):
    return {sample: column[column > 0].to_dict() for sample, column in counts.items()}


def sheet_of_files(write, paths):
    return write("files.csv", "sample,file\n" + "".join(f"s{n},{path}\n" for n, path in enumerate(paths)))


def sheet_of_names(write, names):
    return write("names.csv", "\n".join(["sample", *names]))


@pytest.mark.parametrize(
    ("folder", "pattern", "files", "expected", "file_format"),
    [
        ("ciri2", "*", 4, ciri, None),
        ("ciri3", "*_CIRI3.txt", 2, ciri, None),
        ("ciriquant", "*.gtf", 4, ciriquant, None),
        ("circexplorer2", "*.txt", 3, annotated, None),
        ("circexplorer2", "*.bed", 1, parsed, "circexplorer2"),
        ("find_circ", "*", 4, find_circ, None),
        ("circrna_finder", "*", 2, bed, "circrna_finder"),
    ],
)
def test_a_file_per_sample(write, folder, pattern, files, expected, file_format):
    paths = sorted(shared_path("formats", folder).glob(pattern))
    assert len(paths) == files
    counts = read_matrix(None, sheet_of_files(write, paths), file_format=file_format).counts
    assert non_zero(counts) == {f"s{number}": expected(path) for number, path in enumerate(paths)}
    assert counts.any(axis=1).all()


def test_two_tools_share_16_junctions(write):
    paths = sorted(shared_path("formats", "same_sample_two_tools").iterdir())
    matrix = read_matrix(None, sheet_of_files(write, paths))
    assert non_zero(matrix.counts) == {"s0": annotated(paths[0]), "s1": ciri(paths[1])}
    assert matrix.counts.all(axis=1).sum() == 16
    assert any("different detectors" in note for note in matrix.notes)


@pytest.mark.parametrize(
    ("path", "separator"),
    [
        ("formats/ciri3/result.txt.BSJ_Matrix", "\t"),
        ("formats/ciriquant/circular_count_matrix.csv", ","),
        ("formats/circompara2/IPF_ccp2.csv", "\t"),
        ("data/downloads/circular_count_matrix.csv", ","),
        ("data/downloads/IPF_ccp2.csv", "\t"),
    ],
)
def test_matrices(write, path, separator):
    header, *rows = lines_of(shared_path(path), separator)
    names = [name.removesuffix(".sam") for name in header[1:] if name]
    counts = read_matrix(shared_path(path), sheet_of_names(write, names[::-1])).counts
    assert list(counts.columns) == names
    assert list(counts.index) == [row[0] for row in rows]
    assert counts.to_numpy().tolist() == [[float(cell) for cell in row[1:]] for row in rows]


def test_dcc_takes_strands_from_its_second_file(write):
    path, beside = (shared_path("formats", "dcc", name) for name in ("CircRNACount", "CircCoordinates"))
    header, *rows = lines_of(path)
    described = lines_of(beside)[1:]
    sheet = sheet_of_names(write, [name.removesuffix("Chimeric.out.junction") for name in header[3:]])
    matrix = read_matrix(path, sheet)
    assert list(matrix.counts.index) == [f"{row[0]}:{row[1]}-{row[2]}:{row[5]}" for row in described]
    assert matrix.counts.to_numpy().tolist() == [list(map(int, row[3:])) for row in rows]
    assert matrix.annotations["gene"].tolist() == [row[3] for row in described]
    assert input_files(path, sheet) == [sheet, path, beside]


def test_the_long_table_of_circompara(write):
    path = shared_path("formats", "circompara2", "bks.counts.union.intersected_Li2017.csv")
    expected = {}
    for sample, *row in lines_of(path, ",")[1:]:
        expected.setdefault(sample, {})[bed_name(row)] = int(row[3])
    assert non_zero(read_matrix(path, sheet_of_names(write, expected)).counts) == expected
    last = list(expected)[-1]
    assert read_matrix(path, sheet_of_names(write, [last])).counts[last].to_dict() == expected[last]


@pytest.mark.parametrize("folder", ["formats/ciriquant", "data/downloads"])
def test_the_library_table_of_ciriquant_is_a_sheet(folder):
    path = shared_path(folder, "library_info.csv")
    study = read_study(shared_path("formats", "ciriquant", "circular_count_matrix.csv"), path)
    assert (study.group_names, study.sizes) == (("healthy_controls", "multiple_sclerosis"), (20, 30))
    assert study.samples["library_size"].to_dict() == {row[0]: int(row[2]) for row in lines_of(path, ",")[1:]}


@pytest.mark.parametrize("name", ["skin_ulcer", "ipf_lung", "fly_head_tiny"])
def test_clean_studies_equal_what_pandas_reads(name):
    study = read_study(shared_path("data", name, "counts.csv.gz"), shared_path("data", name, "samples.csv"))
    plain = shared_study(name)
    pd.testing.assert_frame_equal(study.counts, plain.counts, check_names=False)
    pd.testing.assert_frame_equal(study.samples, plain.samples)
    assert study.group_names == plain.group_names
    assert [note for note in study.notes if "--reference" not in note] == []


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("ciri3/case1_CIRI3.txt", ciri),
        ("ciriquant/SRR12794696.gtf", ciriquant),
        ("same_sample_two_tools/SRR444655.ciri", ciri),
        ("same_sample_two_tools/SRR444655.circexplorer2.txt", annotated),
        ("find_circ/Liver_rep1_sites.bed", find_circ),
    ],
)
def test_detector_files_saved_again(write, path, expected):
    path = shared_path("formats", path)
    text = path.read_text()
    copies = [
        write("windows.txt", "\ufeff" + text.replace("\n", "\r\n")),
        write("titled.txt", "Patient 7, second run\n\n" + text + "\n\n"),
        write("no_last_break.txt", text.rstrip("\n")),
        write("packed.gz", gzip.compress(text.encode())),
    ]
    counts = read_matrix(None, sheet_of_files(write, copies)).counts
    assert list(non_zero(counts).values()) == [expected(path)] * len(copies)


@pytest.mark.parametrize(
    "path",
    [
        "ciri2/SRR5712483.ciri",
        "ciri3/case1_CIRI3.txt",
        "ciriquant/SRR12794696.gtf",
        "circexplorer2/SRR12794696_circularRNA_known.txt",
        "find_circ/Liver_rep1_sites.bed",
    ],
)
@pytest.mark.parametrize("share", [0.5, 0.73])
def test_detector_files_cut_short(write, path, share):
    text = shared_path("formats", path).read_text()
    line_end = text.index("\n", int(len(text) * share))
    cut = line_end - (60 if "find_circ" in path else 5)
    with pytest.raises(InputError, match="truncated"):
        read_matrix(None, sheet_of_files(write, [write("cut.txt", text[:cut])]))
