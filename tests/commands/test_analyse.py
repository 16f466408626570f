import numpy as np
import pandas as pd
import pytest

import circdem
from tests.support.browser import open_in_chromium
from tests.support.commands import FAULTY_TOOL, assert_one_error, run, start, succeed, write_small_study
from tests.support.shared import shared_path

pytestmark = [pytest.mark.containers, pytest.mark.xdist_group("analyse")]

FILES = ("--counts", "counts.csv", "--samples", "samples.csv", "--outdir", "out")
ODD_NAMES = ["chr1:10|20", "a_b", "NA", '<img src=x onerror="alert(1)">', "it's, $x^$", "=1+1"]


def read_text_table(path):
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def test_results_equal_the_reference_with_weights_from_their_own_step(tmp_path):
    folder = shared_path("reference", "pipelines", "n03")
    inputs = ("--counts", folder / "counts.csv", "--samples", folder / "samples.csv")
    printed = succeed(
        "circdem",
        "analyse",
        *inputs,
        "--method",
        "edger-dt,samseq,voom-zw",
        "--no-null-check",
        "--outdir",
        tmp_path,
    ).stdout
    assert "B (3 samples) over the reference A" in printed
    assert "Superseded by voom-zw-fixed" in printed
    for method in ("edger-dt", "samseq"):
        found, expected = pd.read_csv(tmp_path / f"{method}.csv"), pd.read_csv(folder / f"{method}.csv")
        pd.testing.assert_frame_equal(found.iloc[:, :4], expected, rtol=1e-6, atol=1e-12)
    assert pd.read_csv(tmp_path / "voom-zw.csv")["pvalue"].notna().all()


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """Strong changes under awkward names, with an annotation and one feature that the filter drops."""
    folder = tmp_path_factory.mktemp("odd")
    write_small_study(folder)
    counts = pd.read_csv(folder / "counts.csv", index_col=0).iloc[:, [0, 1, 2, 20, 21, 22, 23]]
    counts = counts[(counts > 0).sum(axis=1) >= 3]
    counts.iloc[: len(ODD_NAMES)] = [1, 0, 2, 40, 50, 60, 70]
    counts.iloc[-1] = [0, 0, 0, 0, 0, 9, 9]
    counts.index = pd.Index([*ODD_NAMES, *counts.index[len(ODD_NAMES) :]], name="feature_id")
    counts.assign(gene="@gene").to_csv(folder / "counts.csv")
    sheet = pd.DataFrame(
        {"Sample": counts.columns, "Group": 3 * ["WT"] + 4 * ["<b>$ko"], "age": [3, 1, 4, 1, 5, 9, 2]}
    )
    sheet.iloc[::-1].to_csv(folder / "samples.csv", index=False)
    return folder, counts, succeed("circdem", "analyse", *FILES, "--method", "edger-dt,voom-dt", cwd=folder)


def test_the_table_has_the_users_names_order_and_group_summaries(odd):
    folder, counts, command = odd
    table = read_text_table(folder / "out" / "edger-dt.csv")
    assert list(table["feature_id"]) == [*ODD_NAMES[:-1], "'=1+1", *counts.index[len(ODD_NAMES) : -1]]
    assert list(table.columns[:4]) == ["feature_id", "pvalue", "padj", "log2fc"]
    summaries = {"mean_count_WT": 1, "mean_count_<b>$ko": 55, "detected_in_WT": 2, "detected_in_<b>$ko": 4}
    assert table.iloc[0, 4:].to_dict() == summaries | {"gene": "'@gene"}
    assert (table["log2fc"].head(len(ODD_NAMES)) > 3).all()
    assert "the filter removed 1 " in command.stdout


def test_names_stay_text_in_the_report(odd):
    with open_in_chromium(odd[0] / "out" / "report.html") as visit:
        text = visit.page.locator("body").text_content()
        assert all(name in text for name in [*ODD_NAMES, "<b>$ko"])
        assert (visit.errors, visit.requests) == ([], [])


def rerun(folder, **options):
    files = folder / "counts.csv", folder / "samples.csv"
    table = circdem.analyse(*files, "voom-dt", null_check=False, quiet=True, **options)["voom-dt"]
    return table, read_text_table(folder / "out" / "voom-dt.csv")


def test_the_reference_option_flips_the_fold_change(odd):
    flipped, first = rerun(odd[0], reference="<b>$ko")
    np.testing.assert_allclose(flipped["log2fc"], -first["log2fc"], atol=1e-9)


def test_a_covariate_is_used_only_when_asked_for(odd):
    adjusted, plain = rerun(odd[0], covariates="age")
    assert not np.allclose(adjusted["pvalue"], plain["pvalue"], rtol=1e-3)


def test_a_method_refuses_a_covariate_that_it_would_ignore(odd):
    refused = run("circdem", "analyse", *FILES, "--method", "samseq", "--covariates", "age", cwd=odd[0])
    assert_one_error(refused.returncode, refused.stderr, "samseq cannot use --covariates", "edger-dt")


def test_a_failed_method_is_shown_and_costs_no_other_table(tmp_path):
    write_small_study(tmp_path)
    succeed("circdem", "analyse", *FILES, "--method", "random", cwd=tmp_path)
    failed = run(
        "circdem", "analyse", *FILES, "--method", "raises,works", "--tools", FAULTY_TOOL, cwd=tmp_path
    )
    assert failed.returncode == 1
    assert "raises: error. a deliberate" in failed.stdout
    assert {path.name for path in (tmp_path / "out").glob("*.csv")} >= {"random.csv", "works.csv"}
    assert not (tmp_path / "out" / "raises.csv").exists()


def case(name):
    folder = shared_path("cases", "defaults", name)
    return folder / "counts.csv", folder / "samples.csv"


def test_pairs_are_used_unasked_and_paired_says_the_same(capsys):
    files, options = case("subject-column-ignored"), {"method": "voom-dt", "null_check": False}
    default, paired = circdem.analyse(*files, **options), circdem.analyse(*files, **options, paired=True)
    assert default.summary["significant"].item() == 26
    assert "Design: ~ subject + condition" in capsys.readouterr().out
    pd.testing.assert_frame_equal(default["voom-dt"], paired["voom-dt"])


def test_calls_that_come_from_depth_alone_are_shown_as_chance(capsys):
    circdem.analyse(*case("depth-5x"), "edger-dt")
    first, *others = capsys.readouterr().out.splitlines()
    assert first.startswith("Chance gives about as many: edger-dt calls 60")
    assert any(line.startswith("Median back-spliced reads per sample: control") for line in others)


def test_two_runs_at_once_keep_both_tables_and_describe_both(tmp_path):
    counts, samples = case("concurrent-runs-delete-table")
    files = ("--counts", counts, "--samples", samples, "--outdir", tmp_path, "--no-null-check")
    for command in [start("circdem", "analyse", *files, "--method", name) for name in ("voom-dt", "voom-sp")]:
        _, stderr = command.communicate(timeout=600)
        assert command.returncode == 0, stderr
    assert set(pd.read_csv(tmp_path / "summary.csv")["method"]) == {"voom-dt", "voom-sp"}
    assert {"voom-dt.csv", "voom-sp.csv"} <= {path.name for path in tmp_path.iterdir()}


def test_a_two_group_method_sees_only_the_groups_of_its_contrast():
    counts, samples = (pd.read_csv(path, index_col=0) for path in case("stale-table"))
    counts = counts[(counts > 0).all(axis=1)]
    more = pd.DataFrame({"x1": counts.iloc[:, 0] * 9 + 1, "x2": counts.iloc[:, 4] + 7})
    three = pd.concat([samples, pd.DataFrame({"condition": "other"}, more.columns)]).rename_axis("sample_id")
    options = {"method": "circmeta-lc", "null_check": False, "quiet": True}
    (within,) = circdem.analyse(counts.join(more), three, contrast="tumour vs control", **options).values()
    (alone,) = circdem.analyse(counts, samples, **options).values()
    pd.testing.assert_frame_equal(within.iloc[:, :4], alone.iloc[:, :4])
