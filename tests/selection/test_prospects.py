import pandas as pd
import pytest
from scipy import stats

from circdem.selection.prospects import comparable_recall, expected_excess, prob_fdr_below


def test_a_method_that_saw_only_easy_simulations_gains_nothing_by_it():
    recalls = {"whole": [0.4, 0.4, 0.1, 0.1], "half as good": [0.2, 0.2], "mute": [0.0]}
    rows = [(name, number, recall) for name, own in recalls.items() for number, recall in enumerate(own)]
    runs = pd.DataFrame(rows, columns=["method", "replicate", "tpr"])
    table = comparable_recall(runs.assign(simulator="negbin", status="ok", changed=10**6))
    assert table["recall"].to_dict() == pytest.approx({"whole": 0.25, "half as good": 0.125, "mute": 0}, 1e-4)
    assert (table["recall_se"] > 0).all()


def test_the_chance_of_holding_is_that_of_the_worst_scenario_or_of_all_pooled():
    index = pd.MultiIndex.from_product([["one bad", "all poor"], ["a", "b"]], names=["method", "simulator"])
    evidence = pd.DataFrame({"fdr": [0.1, 0, 0.08, 0.08], "effective_calls": 100}, index)
    assert prob_fdr_below(evidence, 0.05).to_dict() == pytest.approx(
        {"one bad": stats.beta(11, 109).cdf(0.05), "all poor": stats.beta(17, 203).cdf(0.05)}
    )


@pytest.mark.parametrize("mean", [-3.0, 1.0, 6.0])
def test_the_expected_excess_is_the_integral(mean):
    expected = stats.norm(mean, 2).expect(lambda x: x - 1, lb=1)
    assert expected_excess(pd.Series([mean]), pd.Series([2.0]), 1).item() == pytest.approx(expected)
