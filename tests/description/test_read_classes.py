from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from circdem.core.dataset import Dataset
from circdem.description.read_classes import reads_per_gene
from circdem.inputs import read_matrix
from tests.support.shared import shared_path

pytestmark = pytest.mark.filterwarnings("error")
INTRONS = pd.DataFrame(
    [
        ("chr1", 150, 199, "+", 10),  # before both circles of the first gene
        ("chr1", 301, 399, "+", 20),  # after the shorter one
        ("chr1", 501, 599, "", 40),  # after the longer one
        ("chr1", 501, 599, "-", 80),  # on the other strand
        ("chr1", 701, 799, "+", 160),  # elsewhere in the gene
        ("chr1", 850, 5000, "+", 320),  # leaves the gene
        ("chr2", 150, 199, "+", 640),
    ],
    columns=["chrom", "start", "end", "strand", "reads"],
)
GENES = pd.DataFrame(
    [("chr1", 100, 900, "+", "ENSG01.4", "ONE"), ("chr2", 1000, 2000, "-", "ENSG02.1", "TWO")],
    columns=["chrom", "start", "end", "strand", "gene_id", "gene"],
)


def study(
    hosts=("ENSG01.2", "ENSG01.2,ENSG09.1", "ENSG02.1", ""), listed=("ENSG01.7", "ENSG03.1"), start=200
):
    ids = [f"chr1:{start}-300:+", f"chr1:{start}-500:+", "chr2:1100-1200:-", "chr3:5-90:+"]
    counts = pd.DataFrame({"a": [1, 2, 4, 8], "b": [5, 0, 0, 8]}, ids)
    genes = pd.DataFrame({"a": [1000, 7], "b": [2000, 7]}, listed)
    return Dataset(
        counts, pd.DataFrame(index=["a", "b"]), genes=genes, annotations=pd.DataFrame({"gene": hosts}, ids)
    )


def with_junctions(dataset, folder, introns=INTRONS):
    coded = introns.assign(strand=introns["strand"].map({"": 0, "+": 1, "-": 2}), other=1)
    columns = ["chrom", "start", "end", "strand", "other", "other", "reads", "other", "other"]
    paths = [str(folder / f"{sample}.SJ.out.tab") for sample in dataset.counts]
    for path in paths:
        coded[columns].to_csv(path, sep="\t", header=False, index=False)
    return replace(dataset, samples=dataset.samples.assign(junctions=paths))


@pytest.mark.parametrize(
    "dataset", [study(), study(start=199), study(["ONE", "ONE", "TWO", ""], ["ENSG01.7|ONE", "SIX"])]
)
def test_the_four_classes_by_hand(dataset, tmp_path):
    table = reads_per_gene(replace(with_junctions(dataset, tmp_path), gene_spans=GENES))
    assert list(table) == ["sample_id", "gene", "all", "spliced", "spliced_at_sites", "back_spliced"]
    assert list(table["sample_id"]) == ["a", "a", "b"]
    expected = [[1000, 230, 70, 3], [np.nan, 0, 0, 4], [2000, 230, 30, 5]]
    np.testing.assert_equal(table.iloc[:, 2:].to_numpy(), expected)


def test_only_the_classes_that_the_inputs_allow_are_given(tmp_path):
    def classes(dataset, spans=None):
        return list(reads_per_gene(replace(dataset, gene_spans=spans)))[2:]

    assert classes(replace(study(), genes=None), GENES) == ["back_spliced"]
    assert classes(with_junctions(study(listed=["x", "y"]), tmp_path)) == ["spliced_at_sites", "back_spliced"]
    assert classes(with_junctions(study(), tmp_path, INTRONS.assign(chrom="1")), GENES) == [
        "all",
        "back_spliced",
    ]
    without_hosts = replace(study(), annotations=pd.DataFrame(), gene_spans=GENES)
    assert reads_per_gene(with_junctions(without_hosts, tmp_path)).empty


def test_a_real_library_gives_the_papers_order_of_classes(tmp_path):
    folder = shared_path("formats", "star_one_library")
    files = [folder / f"SRR444655.{kind}.gz" for kind in ("ciri", "SJ.out.tab", "ReadsPerGene.out.tab")]
    sheet = pd.DataFrame([["SRR444655", *files]], columns=["sample_id", "file", "junctions", "genes"])
    sheet.to_csv(tmp_path / "samples.csv", index=False)
    table = reads_per_gene(read_matrix(None, tmp_path / "samples.csv"))
    medians = table[["all", "spliced_at_sites", "back_spliced"]].median()
    assert medians["all"] > medians["spliced_at_sites"] > medians["back_spliced"]
    assert medians["back_spliced"] <= 10
    assert (table["spliced_at_sites"] > 0).mean() > 0.95
