import numpy as np
import pandas as pd
import pytest

from circdem.errors import InputError
from tests.support.commands import write_config
from tests.support.scoring import plan_of


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"replicate": 3}, "unknown key 'replicate'. Did you mean 'replicates'"),
        ({"limits": {"second": 3}}, "limits: unknown key 'second'. Did you mean 'seconds'"),
        ({"methods": ["edgr-dt"]}, "Unknown method 'edgr-dt'. Did you mean 'edger-dt'"),
        ({"methods": ["zinbwave-weights"]}, "not a test itself"),
        ({"methods": []}, "methods"),
        ({"simulators": ["thining"]}, "Did you mean 'thinning'"),
        ({"samples_per_group": [1]}, "a group needs from 2"),
        ({"samples_per_group": ["five"]}, "Write 5, 6v9"),
        ({"samples_per_group": [30]}, "Nothing can be simulated"),
        ({"replicates": 0}, "replicates"),
        ({"replicates": 10_000, "methods": "all", "samples_per_group": [3, 4]}, "the limit is 1,000,000"),
        ({"filter": "by_condition"}, "filter"),
        ({"sources": [{"name": "x", "counts": "counts.csv"}]}, "either 'samples'"),
        ({"sources": [{"name": "x", "counts": "gone.csv", "samples": "samples.csv"}]}, "gone.csv"),
        ({"sources": 2 * [{"name": "x", "counts": "counts.csv", "samples": "samples.csv"}]}, "two sources"),
        ({"tools": ["nowhere"]}, "Found no methods.yaml"),
    ],
)
def test_a_mistake_is_named(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        plan_of(write_config(tmp_path, **settings))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "key: value"),
        (b"seed: [1", "not valid YAML"),
        (b"seed: 1\nseed: 2", "line 2.*'seed' is set twice"),
        (b"seed: \xe9", "not UTF-8"),
    ],
)
def test_a_broken_file_is_named(tmp_path, content, message):
    (tmp_path / "config.yaml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        plan_of(tmp_path / "config.yaml")


def test_unequal_groups_keep_their_spelling_and_repeats_count_once(tmp_path):
    plan = plan_of(write_config(tmp_path, samples_per_group=["6v9", 3, "3v3"], kinds="signal", replicates=1))
    assert [trial.matrix.coordinates["samples_per_group"] for trial in plan.trials] == ["6v9", "3"]


def test_a_size_out_of_reach_is_skipped_and_said(tmp_path):
    plan = plan_of(write_config(tmp_path, simulators=["thinning", "negbin"], samples_per_group=[30]))
    assert {trial.matrix.scenario.simulator for trial in plan.trials} == {"negbin"}
    assert any(note.startswith("Skipped small, thinning, 30 per group") for note in plan.notes)


def test_the_chosen_filter_applies_to_the_source(tmp_path):
    (trial, *_) = plan_of(write_config(tmp_path, filter="half_samples")).trials
    counts = trial.matrix.scenario.data.counts
    assert len(counts) < 200
    assert (counts > 0).sum(axis=1).min() == 20


def test_an_option_leaves_the_rest_of_its_block(tmp_path):
    config = write_config(tmp_path, limits={"seconds": 5, "memory_mb": 500})
    limits = plan_of(config, {"limits": {"seconds": 9, "memory_mb": None}}).configuration.limits
    assert (limits.seconds, limits.memory_mb) == (9, 500)


def test_simseq_is_skipped_where_the_groups_do_not_differ(tmp_path):
    config = write_config(tmp_path, simulators=["simseq", "negbin"])
    counts = pd.read_csv(tmp_path / "counts.csv", index_col=0)
    counts.iloc[:, 20:] = np.random.default_rng(0).permuted(counts.iloc[:, :20].to_numpy(), axis=1)
    counts.to_csv(tmp_path / "counts.csv")
    plan = plan_of(config)
    assert {trial.matrix.scenario.simulator for trial in plan.trials} == {"negbin"}
    assert any(note.startswith("Skipped small, simseq") for note in plan.notes)
