"""Small benchmarks on real studies, against figures measured with the original R packages."""

import math

import pytest

from circdem.evaluation import summarise
from tests.support.commands import write_config
from tests.support.scoring import scores_of
from tests.support.shared import shared_path

pytestmark = [pytest.mark.containers, pytest.mark.xdist_group("real-data")]

REFERENCE_SIMULATIONS, SIMULATIONS = 15, 10
# Mean and standard error over simulations of each kind: SPsimSeq on the IPF study, 5 per group, level 0.05.
EXPECTED = {
    "edger-dt": {"fpr": (0.052, 0.006), "fdr": (0.22, 0.08), "tpr": (0.22, 0.06)},
    "voom-dt": {"fpr": (0.039, 0.006), "fdr": (0.14, 0.06), "tpr": (0.27, 0.06)},
    "circmeta-lc": {"fpr": (0.031, 0.004), "fdr": (0.40, 0.10), "tpr": (0.16, 0.05)},
}


def summary_at_5_percent(folder, study, **settings):
    data = shared_path("data", study)
    source = {"name": study, "counts": str(data / "counts.csv.gz"), "samples": str(data / "samples.csv")}
    config = write_config(folder, sources=[source], samples_per_group=[5], **settings)
    runs = scores_of(config, folder / "out").assign(cpu_seconds=0.0, peak_memory_mb=0.0)
    return summarise(runs).query("alpha == 0.05")


def lower_bound(mean, error):
    """Three standard errors of the difference below `mean`, on the log scale, where the bound is above 0.

    Our own error is predicted from the reference's, because an estimate of 0 has a standard error of 0.
    """
    return mean * math.exp(-3 * error / mean * math.sqrt(1 + REFERENCE_SIMULATIONS / SIMULATIONS))


def test_spsimseq_on_ipf_agrees_within_sampling_error(tmp_path):
    summary = summary_at_5_percent(
        tmp_path, "ipf_lung", simulators="spsimseq", methods=list(EXPECTED), replicates=SIMULATIONS
    )
    for row in summary.itertuples():
        for metric, (mean, error) in EXPECTED[row.method].items():
            both_errors = math.hypot(error, getattr(row, f"{metric}_se"))
            assert abs(getattr(row, metric) - mean) < 3 * both_errors, (row.method, metric)
            assert getattr(row, metric) > lower_bound(mean, error), (row.method, metric)
    assert len(summary) == len(EXPECTED)


def test_random_has_the_nominal_false_positive_rate_under_every_simulator(tmp_path):
    simulators = ["thinning", "negbin", "spsimseq", "simseq"]
    summary = summary_at_5_percent(
        tmp_path, "ms_leukocyte", simulators=simulators, kinds="no_signal", replicates=5
    )
    assert list(summary["simulator"]) == simulators
    # Each matrix has over 2,000 features.
    assert (abs(summary["fpr"] - 0.05) < 3 * math.sqrt(0.05 * 0.95 / (5 * 2000))).all()
