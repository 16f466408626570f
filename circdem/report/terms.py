"""Definitions that several reports give."""

from collections.abc import Iterable

SIMULATORS = {
    "thinning": "takes the real samples and removes reads at random to plant known changes",
    "negbin": "draws new counts from a negative binomial distribution fitted to the real ones",
    "spsimseq": "draws new counts from distributions estimated in each real group",
    "simseq": "reassigns real samples so that only chosen features differ",
}


def simulators_in_words(names: Iterable[str]) -> str:
    """Return one sentence that says what each of these simulators does, or nothing without any."""
    clauses = [f"{name} {SIMULATORS[name]}" for name in names if name in SIMULATORS]
    return f"The simulator {'; '.join(clauses)}." if clauses else ""
