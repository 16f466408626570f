import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from circdem.core.dataset import Dataset
from circdem.description.samples import check_samples
from circdem.stats.tmm import tmm_factors
from tests.description.studies import invent, read_folder, swapped
from tests.support.shared import shared_path

pytestmark = pytest.mark.filterwarnings("error")


def flags(dataset, in_design=("condition", "subject")):
    checks = check_samples(dataset, in_design)
    found = checks.flagged.set_index("sample_id")["flags"].to_dict()
    assert all(sample in " ".join(checks.warnings) for sample in found)
    return found


def with_columns(dataset, **columns):
    return replace(dataset, samples=dataset.samples.assign(**columns))


def with_y(labels, carriers, heading="sex", ids=("chrY:100-200", "Y:300|400", "chrY:5-9")):
    """Two circRNAs that only `carriers` have, and a pseudoautosomal one that everyone has."""
    dataset = invent(1, (4, 4), depth_sd=0)
    rows = pd.DataFrame(
        [np.multiply(carriers, 20), np.multiply(carriers, 6), [30] * 8], ids, dataset.counts.columns
    )
    return with_columns(replace(dataset, counts=pd.concat([dataset.counts, rows])), **{heading: list(labels)})


@pytest.fixture(scope="module")
def wounds():
    return read_folder(shared_path("data", "wound_course"))


def test_only_skin4_is_flagged_among_the_wounds(wounds):
    assert flags(wounds, []) == {"Skin4": "outlier"}


@pytest.mark.parametrize("donor", range(1, 6))
def test_both_sides_of_a_swap_of_skin_and_day_1_are_flagged(wounds, donor):
    pair = f"Skin{donor}", f"Wound1_{donor}"
    assert flags(swapped(wounds, *pair)) == {"Skin4": "outlier"} | dict.fromkeys(pair, "group_swap")


def test_the_sex_labels_that_xist_contradicts_are_flagged():
    wrong = ["SRR12794701", "SRR12794702", "SRR12794716"]
    assert flags(read_folder(shared_path("data", "ms_leukocyte"))) == dict.fromkeys(wrong, "sex_mismatch")


@pytest.mark.parametrize("settings", [{}, {"changed": 0}, {"sizes": (3, 3, 3)}, {"subject_sd": 0.7}])
def test_a_sound_study_has_no_warning(settings):
    assert check_samples(invent(0, **settings), ["condition", "subject"]).warnings == ()


def test_the_table_holds_the_stated_quantities():
    decomposition = pytest.importorskip("sklearn.decomposition")
    dataset = invent(0, features=200, depths=30)
    counts = dataset.counts[(dataset.counts > 0).sum(axis=1) > 1]
    scales = counts.sum() * tmm_factors(counts.to_numpy())
    values = np.log2(1 + counts / (scales / scales.median()))
    pca = decomposition.PCA(3, svd_solver="full")
    checks = check_samples(dataset, [])
    assert list(checks.table["reads"]) == list(dataset.counts.sum())
    assert list(checks.table["detected"]) == list((dataset.counts > 0).sum())
    np.testing.assert_allclose(checks.correlations, values.corr())
    np.testing.assert_allclose(checks.table["median_correlation"][0], values.corr().iloc[0, 1:].median())
    np.testing.assert_allclose(checks.table[["pc1", "pc2", "pc3"]].abs(), abs(pca.fit_transform(values.T)))
    np.testing.assert_allclose(checks.explained_variance, pca.explained_variance_ratio_)


@pytest.mark.parametrize("depth", [0, 0.03])
def test_a_failed_sample_is_flagged_and_left_out_of_the_rest(depth):
    dataset = invent(0, depths=np.r_[depth, np.ones(9)])
    assert flags(dataset) == {"s0": "failed"}
    without = Dataset(dataset.counts.iloc[:, 1:], dataset.samples.iloc[1:])
    np.testing.assert_allclose(
        check_samples(dataset, []).table["pc1"], [np.nan, *check_samples(without, []).table["pc1"]]
    )


def test_a_shallow_sample_is_no_outlier_but_a_foreign_one_is():
    assert flags(invent(0, depths=np.r_[0.25, np.ones(9)], depth_sd=0)) == {}
    dataset = invent(0)
    mixed = dataset.counts.assign(
        s3=np.where(np.arange(3000) % 2, dataset.counts["s3"], invent(1).counts["s3"])
    )
    assert flags(replace(dataset, counts=mixed)) == {"s3": "outlier"}


def test_a_swap_is_found_among_three_per_group():
    assert flags(swapped(invent(0, (3, 3)), "s0", "s4")) == {"s0": "group_swap", "s4": "group_swap"}


def test_a_swap_of_subjects_flags_the_samples_of_both():
    dataset = swapped(invent(0, subject_sd=0.7), "s5", "s6")
    assert flags(dataset) == dict.fromkeys(["s0", "s1", "s5", "s6"], "subject_swap")


def test_a_batch_is_named_until_it_is_in_the_design_and_is_not_taken_for_a_swap():
    dataset = invent(0, (6, 6), batches=[0, 0, 0, 0, 1, 1, 0, 0, 1, 1, 1, 1], depths=np.repeat([1.5, 1], 6))
    dataset = with_columns(
        dataset, lane=list("ab" * 6), note=list("abcdefghijkl"), total=dataset.counts.sum()
    )
    (warning,) = check_samples(dataset, ["condition"]).warnings
    assert "'run' explains" in warning
    assert check_samples(dataset, ["condition", "run"]).warnings == ()


def test_a_column_that_only_repeats_another_is_not_named_as_well():
    dataset = invent(0, (4, 4), subject_sd=0.7, batches=[0, 0, 1, 1] * 2, depth_sd=0)
    (warning,) = check_samples(dataset, ["condition"]).warnings
    assert "'subject' explains" in warning


def test_depth_that_goes_with_the_groups_is_a_warning_and_flags_no_sample():
    checks = check_samples(invent(0, depths=np.repeat([1, 4], 5)), [])
    assert [warning.split(":")[0] for warning in checks.warnings] == ["Depth goes with the groups"]
    assert checks.flagged.empty


@pytest.mark.parametrize(
    ("labels", "carriers", "wrong"),
    [
        ("MMMMFFFF", [1, 1, 1, 1, 0, 0, 0, 0], []),
        ("MMMMffff", [1, 1, 1, 0, 1, 0, 0, 0], [3, 4]),
        ("MMM?FFF ", [1, 1, 1, 0, 0, 0, 0, 1], []),
        ("FFFFMMMM", [1, 1, 1, 1, 0, 0, 0, 0], range(8)),
        ("FFFFFFFF", [1, 0, 0, 0, 0, 0, 0, 0], [0]),
        ("MMMMMMMM", [0, 1, 1, 1, 1, 1, 1, 1], [0]),
    ],
)
def test_sex_labels(labels, carriers, wrong):
    dataset = with_y(labels, carriers, "Gender")
    if len(set(labels)) == 1:
        # With one sex, nothing shows which circRNAs are pseudoautosomal.
        dataset = replace(dataset, counts=dataset.counts.drop("chrY:5-9"))
    assert flags(dataset) == {f"s{number}": "sex_mismatch" for number in wrong}


def test_chromosomes_may_come_from_the_annotation_and_a_batch_is_no_sex():
    dataset = with_y("MMMMFFFF", [0, 1, 1, 1, 0, 0, 0, 0], ids=["a", "b", "c"])
    assert flags(dataset) == {}
    assert "'sex' was not checked" in check_samples(dataset, []).not_checked[0]
    annotations = pd.DataFrame({"Chr": "Y"}, ["a", "b", "c"]).reindex(dataset.counts.index)
    assert flags(replace(dataset, annotations=annotations)) == {"s0": "sex_mismatch"}
    assert flags(with_y("MMMMFFFF", [0, 1, 1, 1, 0, 0, 0, 0], "plate")) == {}


@pytest.mark.parametrize("shape", [(0, 4), (1, 1), (1, 2), (2, 6), (40, 3), (40, 4), (40, 6)])
@pytest.mark.parametrize("largest", [0, 1, 50, "constant"])
@pytest.mark.parametrize(
    "sheet", [{}, {"condition": "aabb c", "subject": "xyxyxy", "sex": "MFMF  ", "age": "123456"}]
)
def test_any_small_matrix_and_sheet_is_described(shape, largest, sheet):
    counts = (
        np.full(shape, 7)
        if largest == "constant"
        else np.random.default_rng(0).integers(largest + 1, size=shape)
    )
    names = [f"s{number}" for number in range(shape[1])]
    samples = pd.DataFrame({name: list(cells[: shape[1]]) for name, cells in sheet.items()}, names)
    table = check_samples(Dataset(pd.DataFrame(counts, columns=names), samples), ["condition"]).table
    assert list(table["reads"]) == list(counts.sum(axis=0))
    assert list(table["flags"][table["reads"] == 0]) == ["failed"] * (table["reads"] == 0).sum()


def test_importing_the_checks_loads_no_slow_library():
    code = "import sys, circdem.description.samples, circdem.description.overall_shift; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy.stats", "statsmodels", "sklearn", "matplotlib"} & set(loaded)
