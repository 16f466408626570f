"""Score tables of imaginary methods whose FDR and recall are known exactly."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from circdem.selection.settings import Candidate, RaceSettings

CHANGED = 360
SETTINGS = RaceSettings()
SIMULATORS = SETTINGS.scenarios


@dataclass(frozen=True)
class Imaginary:
    """`fdr` and `recall` have a value per simulator."""

    id: str
    fdr: tuple[float, float]
    recall: tuple[float, float]
    family: str = ""
    standard: bool = False
    upstream: bool = True
    fails_every: int = 0
    seconds: float = 1

    @property
    def candidate(self):
        return Candidate(self.id, self.standard, self.upstream, self.seconds)


def draw_runs(methods, replicates, rng):
    """Replicates differ in difficulty for all methods alike, and a family shares most of its luck.

    Given T true calls, the false ones V are negative binomial with T + 1 successes, as under
    Benjamini-Hochberg. Then the mean of V / (V + T) is the failure probability, whatever T is.
    """
    shape = len(methods), len(SIMULATORS), len(replicates)
    families = pd.factorize(np.array([method.family or method.id for method in methods]))[0]

    def luck():
        parts = rng.normal(size=shape[1:]), rng.normal(size=shape)[families], rng.normal(size=shape)
        return stats.norm.cdf(
            sum(np.sqrt(share) * part for share, part in zip((0.5, 0.4, 0.1), parts, strict=True))
        )

    # Real samples make replicates differ more than a fitted model does.
    evenness = np.array([[2.0], [12.0]])
    recall, fdr = (np.array([getattr(m, name) for m in methods])[:, :, None] for name in ("recall", "fdr"))
    ease = rng.gamma(evenness, 1 / evenness, shape[1:])
    true = stats.poisson.ppf(luck(), CHANGED * recall * ease).clip(max=CHANGED)
    odd_sample = rng.gamma(2 * evenness, 0.5 / evenness, shape[1:])
    spread = np.minimum(1, 0.1 / np.maximum(fdr, 1e-9))
    false = stats.nbinom.ppf(luck(), true + 1, 1 - (fdr * (1 + spread * (odd_sample - 1))).clip(max=0.95))
    index = pd.MultiIndex.from_product(
        [[method.id for method in methods], SIMULATORS, replicates],
        names=["method", "simulator", "replicate"],
    )
    scores = {"calls": true + false, "fdp": false / np.maximum(true + false, 1), "tpr": true / CHANGED}
    runs = pd.DataFrame({name: values.ravel() for name, values in scores.items()}, index).reset_index()
    period = runs["method"].map({method.id: method.fails_every or np.inf for method in methods})
    failed = runs["replicate"] % period == 0
    runs.loc[failed, list(scores)] = np.nan
    return runs.assign(alpha=0.05, changed=CHANGED, status=np.where(failed, "error", "ok"))


def scorer(methods, rng):
    drawn = draw_runs(methods, range(1, SETTINGS.max_simulations + 1), rng)

    def score(stage):
        runs = drawn[drawn["method"].isin(stage.methods)]
        asked = [
            (runs["simulator"] == name) & runs["replicate"].isin(part)
            for name, part in stage.simulations.items()
        ]
        return runs[np.any(asked, axis=0)]

    return score
