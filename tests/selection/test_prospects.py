import pandas as pd
import pytest
from scipy import stats

from circdem.selection.prospects import expected_excess, mean_recall, prob_fdr_below


def test_scenarios_weigh_alike_and_finding_nothing_leaves_room_for_error():
    rows = [*[("m", "a", 0.1)] * 3, ("m", "b", 0.5), ("mute", "a", 0), ("mute", "b", 0)]
    runs = pd.DataFrame(rows, columns=["method", "simulator", "tpr"]).assign(status="ok", changed=100)
    table = mean_recall(runs)
    assert table["recall"].to_dict() == pytest.approx({"m": 0.3, "mute": 0})
    assert table["recall_se"].to_dict() == pytest.approx({"m": 0.0563, "mute": 0.0036}, abs=1e-4)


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
