"""The shipped synthetic wound study is what its script makes, and holds what its README says."""

import gzip
import runpy

import numpy as np
import pandas as pd
import pytest

from circdem.inputs import annotate, read_dataset
from tests.support.shared import REPOSITORY

FOLDER = REPOSITORY / "configs" / "wound-example"


@pytest.fixture(scope="module")
def truth():
    return pd.read_csv(FOLDER / "truth.csv.gz", index_col="feature_id")


def test_the_committed_files_are_what_the_script_makes():
    for name, text in runpy.run_path(FOLDER / "make_example.py")["make_example"]().items():
        data = (FOLDER / name).read_bytes()
        assert (gzip.decompress(data) if name.endswith(".gz") else data) == text.encode(), name


def test_it_is_read_and_annotated_with_the_genes_of_the_truth(truth):
    dataset = annotate(read_dataset(None, FOLDER / "samples.csv"), gtf=FOLDER / "genes.gtf.gz")
    counts = dataset.counts
    assert list(dataset.annotations["gene"]) == list(truth.loc[counts.index, "gene"])
    assert counts.shape[1] == 15
    assert counts[counts > 0].min(axis=None) == 2
    has_y = counts[counts.index.str.startswith("chrY")].sum() > 0
    assert list(has_y) == list(dataset.samples["sex"] == "male")


@pytest.mark.parametrize("day", ["day1", "day7"])
@pytest.mark.parametrize(
    ("layer", "column"), [("circle", "#junction_reads"), ("linear", "#non_junction_reads")]
)
def test_the_files_show_the_planted_changes(truth, day, layer, column):
    samples = pd.read_csv(FOLDER / "samples.csv")
    per_read = {}
    for sample in samples.itertuples():
        rows = pd.read_csv(FOLDER / sample.file, sep="\t")
        ids = rows["circRNA_ID"].str.replace("|", "-") + ":" + rows["strand"]
        per_read[sample.sample_id] = rows[column].set_axis(ids) / sample.library_size
    always_seen = pd.DataFrame(per_read).dropna()
    observed = np.log2(always_seen.filter(like=day).sum(axis=1) / always_seen.filter(like="skin").sum(axis=1))
    slope, _ = np.polyfit(truth.loc[observed.index, f"{layer}_log2fc_{day}"], observed, 1)
    assert slope == pytest.approx(1, abs=0.15)
