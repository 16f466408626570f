"""Every number that shapes the race, and the methods that enter it."""

from dataclasses import dataclass

from circdem.evaluation.verdicts import VerdictRule


@dataclass(frozen=True)
class RaceSettings:
    """All numbers of simulations are per scenario.

    Attributes
    ----------
    scenarios
        The labels of the scenarios that a method must hold in. Tables have them in the column ``simulator``.
    screening
        For each screening round: its number of simulations, and how many methods are kept after it.
    n_first_scenarios
        The first round, which runs every method and so costs most, uses only this many scenarios.
    n_final, min_validation, max_validation, calls_wanted
        Every finalist gets `n_final` new simulations. A full test brings them to a number that gives about
        `calls_wanted` calls, within the two limits, and a longer test to the upper one.
    risk
        The chance that in one scenario any finalist's FDR lies above its upper bound.
    min_probability, challenger_probability
        The probability of holding the FDR that a method needs to stay in the race, and to be tested to the
        end once another is adequate.
    recall_tolerance
        Recalls this close, as a share of the higher one, are a tie however many simulations tell them apart.
    min_gain, n_kept_at_any_cost
        In screening, a method is kept for its own sake if it adds `min_gain` to the expected recall. The
        first `n_kept_at_any_cost` are kept however slow they are.
    """

    scenarios: tuple[str, ...] = ("thinning", "negbin")
    screening: tuple[tuple[int, int], ...] = ((1, 14), (2, 8), (4, 5))
    n_first_scenarios: int = 2
    n_final: int = 10
    min_validation: int = 25
    max_validation: int = 80
    calls_wanted: int = 400
    risk: float = 0.1
    min_probability: float = 0.001
    challenger_probability: float = 0.1
    recall_tolerance: float = 0.05
    min_gain: float = 0.01
    n_kept_at_any_cost: int = 2
    rule: VerdictRule = VerdictRule()

    @property
    def first_validation(self) -> int:
        """The number of the first simulation that no screening round uses."""
        return 1 + sum(simulations for simulations, _ in self.screening)


@dataclass(frozen=True)
class Candidate:
    """A method in the race. Those of one `family` are taken to hold or break the FDR together."""

    id: str
    family: str
    standard: bool = False
    upstream: bool = True
    seconds: float = 1.0

    @property
    def tie_rank(self) -> int:
        """0 for a standard method in its authors' code, which is preferred in a tie, up to 3 for neither."""
        return 2 * (not self.standard) + (not self.upstream)
