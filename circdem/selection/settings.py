"""Every number that shapes the race, and the methods that enter it."""

from dataclasses import dataclass

from circdem.evaluation.verdicts import VerdictRule


@dataclass(frozen=True)
class RaceSettings:
    """The scenarios and limits of a race.

    Attributes
    ----------
    scenarios
        The labels of the scenarios that a method must hold in. Tables have them in the column ``simulator``.
    max_simulations
        A method's test ends after this many in a scenario, settled or not.
    recall_tolerance
        Recalls this close, as a share of the higher one, are a tie. A smaller expected gain is not pursued.
    """

    scenarios: tuple[str, ...] = ("thinning", "negbin")
    max_simulations: int = 80
    recall_tolerance: float = 0.05
    # With a limit of 0.05 on the estimate, a method whose FDR is just that would fail every second scenario.
    rule: VerdictRule = VerdictRule(
        risk=0.1, sequential=True, highest_unproven_estimate=VerdictRule.highest_estimate
    )


@dataclass(frozen=True)
class Candidate:
    """A method in the race. `seconds` is the declared cost of one run.

    One that is a reserve for another enters only if the race would end without advising that one.
    """

    id: str
    standard: bool = False
    upstream: bool = True
    seconds: float = 1.0
    reserve_for: str | None = None

    @property
    def tie_rank(self) -> int:
        """0 for a standard method in its authors' code, which is preferred in a tie, up to 3 for neither."""
        return 2 * (not self.standard) + (not self.upstream)
