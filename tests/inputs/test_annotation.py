import gzip

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from circdem.core.dataset import Dataset
from circdem.errors import InputError
from circdem.inputs import annotation_gtf
from circdem.inputs.annotation import annotate
from tests.support.shared import shared_path

# Gene, strand and the exons of each transcript, all on chr1.
GENES = [
    ("MAIN", "+", [[(1001, 1100), (2001, 2100), (3001, 3100), (4001, 4100)]]),
    ("NESTED", "+", [[(1901, 1950), (3201, 3300)]]),
    ("ANTISENSE", "-", [[(1501, 1600), (2501, 2600), (3501, 3600)]]),
    ("A-READTHROUGH", "+", [[(1001, 1100), (2001, 2100), (3001, 3100), (8001, 8100)]]),
    ("COPIES", "+", [[(20001, 20100)], [(90001, 90100)]]),
]
GTF = "#!genome-build invented\n" + "".join(
    f'chr1\ttest\texon\t{start}\t{end}\t.\t{strand}\t.\tgene_id "id-{gene}"; '
    f'transcript_id "{gene}.{number}"; gene_name "{gene}";\n'
    for gene, strand, transcripts in GENES
    for number, exons in enumerate(transcripts)
    for start, end in exons
)
HOSTS = {
    (2001, 3100, "+"): "MAIN",  # NESTED is shorter and contains it, but has other exons
    (2001, 2100, ""): "MAIN",
    (2001, 2222, "+"): "MAIN",
    (3001, 8100, "+"): "A-READTHROUGH",
    (2501, 2600, ""): "ANTISENSE",
    (2501, 2600, "-"): "ANTISENSE",
    (2501, 2600, "+"): "NESTED",
    (2201, 2300, "-"): "ANTISENSE",
    (4001, 4100, "-"): "",
    (7001, 9000, "+"): "",
    (50001, 50100, "+"): "",  # between two copies of one gene
}
CIRCLES = ["chr1:2001-3100:+", "chr1:2501-2600:-", "chr1:2501-2600:+", "chr2:11-90"]
NAMES = ["circ_a", "circ_b", "", "circ_c"]
BED = "chr1\t2000\t3100\tcirc_a\t0\t+\nchr1\t2500\t2600\tcirc_b\t0\t-\nchr2\t10\t90\tcirc_c\t0\t-\n"


def dataset_of(ids, **annotations):
    index = pd.Index(ids, name="feature_id")
    counts = pd.DataFrame({"s1": 1}, index=index)
    return Dataset(counts, pd.DataFrame(index=["s1"]), annotations=pd.DataFrame(annotations, index=index))


def saved(folder, name, text):
    data = text.encode()
    (folder / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return folder / name


@pytest.fixture
def gtf(tmp_path):
    return saved(tmp_path, "genes.gtf", GTF)


@pytest.mark.parametrize("base", [0, 1])
def test_the_host_is_chosen_by_exon_boundaries_and_strand(gtf, base):
    ids = [f"chr1:{start - 1 + base}-{end}:{strand}".rstrip(":") for start, end, strand in HOSTS]
    annotated = annotate(dataset_of(ids), gtf=gtf)
    assert list(annotated.annotations["gene"]) == list(HOSTS.values())
    assert list(annotated.annotations["gene_id"]) == [gene and f"id-{gene}" for gene in HOSTS.values()]
    (note,) = annotated.notes
    assert "8 of 11 circRNAs (72.7%); 5 have both ends" in note
    assert ("count from 0" in note) == (base == 0)


def test_positions_and_strands_come_from_ids_or_columns(gtf):
    ids = ["chr1:2201|2300", "chr1_2201_2300_+", "chr1:2201-2300(+)", "chr1:2600-2501", "known", "unknown"]
    columns = {"Chr": "chr1", "Start": ["1"] * 4 + ["2001", ""], "End": "2100", "Strand": list("---..+")}
    genes = annotate(dataset_of(ids, **columns), gtf=gtf).annotations["gene"]
    assert list(genes) == ["ANTISENSE", "NESTED", "NESTED", "ANTISENSE", "MAIN", ""]


def test_ids_without_a_position_are_refused(gtf):
    with pytest.raises(InputError, match="'hsa_circ_0000001' give no position"):
        annotate(dataset_of(["hsa_circ_0000001"]), gtf=gtf)


def test_the_strands_of_reversed_reads_are_not_used(gtf):
    annotated = annotate(dataset_of(["chr1:2001-3100:-", "chr1:2501-2600:+"]), gtf=gtf)
    assert list(annotated.annotations["gene"]) == ["MAIN", "ANTISENSE"]
    assert "opposite" in annotated.notes[1]


def test_earlier_columns_are_kept_unless_repeated(gtf):
    earlier = dataset_of(CIRCLES[:1], gene=["mine"], gene_id=["id-MAIN"], input_gene=["older"])
    assert annotate(earlier, gtf=gtf).annotations.iloc[0].to_dict() == {
        "gene": "MAIN",
        "gene_id": "id-MAIN",
        "input_input_gene": "mine",
        "input_gene": "older",
    }
    assert earlier.annotations["gene"].item() == "mine"
    assert annotate(earlier) is earlier


@pytest.mark.parametrize("option", ["gtf", "annotation"])
@pytest.mark.parametrize(
    ("ids", "cause"),
    [
        (["chr1:2008-3107:+", "chr1:2508-2607:-"], "another genome build"),
        (["1:2001-3100:+", "1:2501-2600:-"], "named like '1' in the counts.*names like 'chr1'"),
    ],
)
def test_another_build_or_style_of_names_is_refused_with_the_share(tmp_path, option, ids, cause):
    path = saved(tmp_path, "file.txt", GTF if option == "gtf" else BED)
    with pytest.raises(InputError, match=rf"Only 0 of 2 circRNAs \(0.0%\).*{cause}"):
        annotate(dataset_of(ids), **{option: path})


def test_a_few_chance_matches_do_not_hide_another_build(gtf):
    ids = [CIRCLES[0], *(f"chr1:{2010 + shift}-{3010 + shift}" for shift in range(19))]
    with pytest.raises(InputError, match=r"1 of 20 circRNAs \(5.0%\)"):
        annotate(dataset_of(ids), gtf=gtf)


def read_genes(gtf):
    return annotation_gtf.read_gene_models(gtf).genes


def test_the_dataset_keeps_where_the_genes_lie(gtf):
    spans = annotate(dataset_of(CIRCLES), gtf=gtf).gene_spans
    assert list(spans.iloc[2]) == ["chr1", 1501, 3600, "-", "id-ANTISENSE", "ANTISENSE"]


def test_genes_do_not_depend_on_compression_or_blocks(tmp_path, gtf, monkeypatch):
    genes = read_genes(gtf)
    assert list(genes.columns) == ["chrom", "start", "end", "strand", "gene_id", "gene"]
    monkeypatch.setattr(annotation_gtf, "BLOCK_CHARACTERS", 200)
    text = "\ufeff" + "# a long comment\n" * 20 + GTF.replace("\n", "\r\n")
    pd.testing.assert_frame_equal(read_genes(saved(tmp_path, "genes.gtf.gz", text)), genes)


def test_the_symbol_is_ncbis_gene_or_else_the_id(tmp_path):
    text = GTF.replace('gene_name "MAIN"', 'gene "NCBI"').replace(' gene_name "NESTED";', "")
    assert list(read_genes(saved(tmp_path, "genes.gtf", text))["gene"][:2]) == ["NCBI", "id-NESTED"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.gtf", b"", "no exon lines"),
        ("a.gtf", GTF.replace("exon", "gene").encode(), "no exon lines"),
        ("a.gff3", b"chr1\t.\texon\t1\t9\t.\t+\t.\tID=e1;gene_id=g1\n", "not GFF3"),
        ("a.gtf", BED.encode(), "line 1 is not a line of a GTF"),
        ("a.gtf", GTF.replace("\t1901\t", "\t.\t").encode(), "line 6 is not a line of a GTF"),
        ("a.gtf", GTF.replace("\t1901\t", f"\t{'9' * 30}\t").encode(), "a number that cannot be read"),
        ("a.gtf", GTF[:-5].encode(), "truncated: line 16"),
        ("a.gtf.gz", gzip.compress(GTF.encode())[:-30], "may be truncated"),
        ("a.gtf", gzip.compress(GTF.encode()), "must end in .gz"),
    ],
    ids=range(9),
)
def test_a_bad_gtf_gets_a_message(tmp_path, name, data, message):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_genes(tmp_path / name)


def test_a_gtf_past_the_limit_is_refused_even_when_compressed(tmp_path, monkeypatch):
    monkeypatch.setattr(annotation_gtf, "MAX_GTF_BYTES", 1000)
    with pytest.raises(InputError, match="more than 1,000 bytes once unpacked"):
        read_genes(saved(tmp_path, "genes.gtf.gz", GTF))


@pytest.mark.parametrize(
    ("file", "circle", "gene", "gene_id"),
    [
        ("gencode.v27", "chr5:160066780-160089610:-", "PWWP2A", "ENSG00000170234.12"),
        ("GRCm38.92", "1:60527384|60533406", "Raph1", "ENSMUSG00000026014"),
        ("UCSCmm10", "chr1:60493537-60496323:-", "Raph1", "Raph1"),
        ("ncbi38", "1:60493538-60496323", "Raph1", "Raph1"),
    ],
)
def test_real_dialects(file, circle, gene, gene_id):
    annotated = annotate(dataset_of([circle]), gtf=shared_path("formats", "gtf", f"{file}.gtf.gz"))
    assert list(annotated.annotations.iloc[0]) == [gene, gene_id]
    assert "1 have both ends" in annotated.notes[0]


NAME_FILES = {
    "plain.bed": BED,
    "track.bed.gz": f'track name="known circles" description=x\n{BED}',
    "strand-first.bed": "chr1 2000 3100 + circ_a\nchr1 2500 2600 - circ_b\nchr2 10 90 - circ_c\n",
    "circbase.txt": "# chrom\tstart\tend\tstrand\tcircRNA ID\tgene symbol\n"
    "chr1\t2000\t3100\t+\tcirc_a\tX\nchr1\t2500\t2600\t-\tcirc_b\tY\nchr2\t10\t90\t-\tcirc_c\tZ\n",
    "one-based.csv": "Known circles\nlabel;Chr;Start;End;Strand\n"
    "circ_a;chr1;2001;3100;+\ncirc_b;chr1;2501;2600;-\ncirc_c;chr2;11;90;-\nNA;chr1;2501;2600;+\n",
    "ids.csv": "circRNA_ID,gene,strand,circBase ID\n"
    "chr1:2001|3100,X,+,circ_a\nchr1:2501|2600,Y,-,circ_b\nchr2:11|90,Z,-,circ_c\n",
}


@pytest.mark.parametrize("name", NAME_FILES)
@pytest.mark.parametrize(
    "ids", [CIRCLES, ["chr1:2000-3100", "chr1:2500-2600:-", "chr1:2500-2600:+", "chr2:10-90"]]
)
def test_names_match_whichever_side_counts_from_0(tmp_path, name, ids):
    annotated = annotate(dataset_of(ids), annotation=saved(tmp_path, name, NAME_FILES[name]))
    assert list(annotated.annotations["name"]) == NAMES
    assert "3 of 4 circRNAs (75.0%)" in annotated.notes[0]


def test_a_neighbour_one_base_away_does_not_take_the_name(tmp_path):
    annotated = annotate(dataset_of([*CIRCLES, "chr1:2000-3100:+"]), annotation=saved(tmp_path, "a.bed", BED))
    assert list(annotated.annotations["name"]) == [*NAMES, ""]


def test_a_short_list_names_its_circles_and_synonyms_are_joined(tmp_path):
    ids = [CIRCLES[0], *(f"chr1:{start}-9000" for start in range(1, 50))]
    bed = saved(tmp_path, "a.bed", "".join(f"chr1\t2000\t3100\t{name}\n" for name in ("a", "b", "a")))
    assert list(annotate(dataset_of(ids), annotation=bed).annotations["name"]) == ["a,b", *[""] * 49]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chr1\t2000\t3100\n", "has no names"),
        ("name,gene\ncirc_a,X\n", "gives no positions"),
        ("chr,start,end,first,second\nchr1,2000,3100,a,b\n", "which column"),
        ("chr,start,end,gene\nchr1,2000,3100,MAIN\n", "which column"),
        ("chr,start,end,name\n", "names no circRNA"),
        (BED.replace("2500", "2.5k"), "line 2: '2.5k' is not a position"),
        (BED.replace("2000", "2.0k"), "line 1"),
        ("chr1\t2000\t3100\tcirc_a\t0\t-\n", "opposite strand"),
    ],
    ids=range(8),
)
def test_a_bad_file_of_names_gets_a_message(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        annotate(dataset_of(CIRCLES), annotation=saved(tmp_path, "a.txt", text))


def test_the_wound_studys_table_gives_its_circbase_names():
    path = shared_path("data", "wound_course", "features.csv.gz")
    table = pd.read_csv(path)
    names = annotate(dataset_of(table["feature_id"]), annotation=path).annotations["name"]
    assert list(names) == list(table["circbase_id"].fillna(""))


@given(
    st.sampled_from([("gtf", GTF), *(("annotation", text) for text in NAME_FILES.values())]),
    st.floats(0, 1),
    st.integers(0, 30),
    st.sampled_from(["", "\t", "\n", '"', ".", "-", "9" * 20]),
)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, file, where, length, inserted):
    option, text = file
    cut = int(where * len(text))
    path = saved(tmp_path_factory.mktemp("damaged"), "a.txt", text[:cut] + inserted + text[cut + length :])
    try:
        annotated = annotate(dataset_of(CIRCLES), **{option: path})
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert list(annotated.annotations.index) == CIRCLES
        assert annotated.annotations.notna().all(axis=None)
