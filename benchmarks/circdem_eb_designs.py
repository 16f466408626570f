"""circdem-eb's FDR and recall with covariates, several groups, slopes and interactions.

Run ``python -m benchmarks.circdem_eb_designs OUTDIR``. Each experiment
draws 12 real samples. Every term that is not tested moves a third of the features by a normal log2 effect
with a standard deviation of 1.5, and the tested term changes a tenth 2- to 8-fold, all by thinning.
"""

import zlib
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import zscore

from benchmarks.circdem_eb_trials import Trial, entries, markdown, parser_of, run_trials, summarise
from benchmarks.experiments import detect, plant, read_source, thin
from circdem.core.model import Model
from containers.contract import MatrixInput

METHOD, RIVAL = "circdem-eb", "edger4-qlf"
SAMPLES = 12
CONDITION, COVARIATE, SUBJECT = ("condition",), ("covariate_1",), ("subject",)
MODELS = {
    "contrast beside a numeric covariate": Model((CONDITION, COVARIATE)),
    "contrast within three groups": Model(),
    "any difference of three groups": Model(kind="any_difference", levels=()),
    "slope": Model((CONDITION, COVARIATE), "slope", COVARIATE, ()),
    "interaction of two factors": Model(
        (CONDITION, COVARIATE, CONDITION + COVARIATE), "interaction", CONDITION + COVARIATE, ()
    ),
    "interaction with a number": Model(
        (CONDITION, COVARIATE, CONDITION + COVARIATE), "interaction", CONDITION + COVARIATE, ()
    ),
}
source_of = cache(read_source)


def variables(
    experiment: str, features: int, rng: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray, list]:
    """Return the sample table, the variable that is planted (per sample, or per cell), and the nuisances."""
    if "three groups" in experiment:
        group = np.arange(SAMPLES) % 3
        samples = pd.DataFrame({"condition": np.array(list("ABC"))[group]})
        if experiment.startswith("contrast"):
            return samples, group == 1, [group == 2]
        # One group differs from the others, or the three are evenly spaced.
        patterns = np.array([group == 0, group == 1, group == 2, group / 2])
        return samples, patterns[rng.integers(len(patterns), size=features)], []

    in_b = np.arange(SAMPLES) % 2
    samples = pd.DataFrame({"condition": np.where(in_b, "B", "A")})
    if experiment == "interaction of two factors":
        second = np.arange(SAMPLES) >= SAMPLES / 2
        return samples.assign(covariate_1=np.where(second, "L2", "L1")), in_b * second, [in_b, second]
    # The number is higher in B by one standard deviation. Its effects are per two standard deviations.
    number = zscore(rng.normal(in_b))
    samples["covariate_1"] = number
    if experiment == "slope":
        return samples, number / 2, [in_b]
    if experiment == "interaction with a number":
        return samples, in_b * number / 2, [in_b, number / 2]
    return samples, in_b, [number / 2]


def draw(source: str, experiment: str, signal: int, number: int) -> tuple[MatrixInput, pd.DataFrame]:
    rng = np.random.default_rng([zlib.crc32(f"{source}/{experiment}".encode()), signal, number])
    real, model = source_of(source), MODELS[experiment]
    samples, tested, nuisances = variables(experiment, len(real), rng)
    truth = plant(real.index, 0.1 * signal, [-1, 1], rng)
    effects = truth[["log2fc"]].to_numpy() * tested
    for nuisance in nuisances:
        effects += np.outer(rng.normal(0, 1.5, len(real)) * (rng.random(len(real)) < 1 / 3), nuisance)
    drawn = thin(real.to_numpy()[:, rng.permutation(real.shape[1])[:SAMPLES]], effects, rng)
    counts = detect(pd.DataFrame(drawn, real.index), real)
    if experiment in ("slope", "interaction with a number"):
        truth["log2fc"] /= 2
    given = MatrixInput(counts, samples, None, model.matrix(samples), model.contrast(samples))
    return given, truth.loc[counts.index]


def main() -> None:
    options = parser_of(__doc__, ["covid_blood"], draws=50).parse_args()
    labels = (
        {"source": source, "experiment": experiment, "signal": signal, "number": number}
        for number, source, experiment, signal in product(
            range(options.draws), options.sources, MODELS, (1, 0)
        )
    )
    trials = [Trial(label, partial(draw, **label)) for label in labels]
    runs = run_trials(METHOD, trials, options.outdir)
    rival_runs = run_trials(RIVAL, [trial for trial in trials if trial.labels["signal"]], options.outdir)
    signal, no_signal, rival = (
        summarise(part, ["source", "experiment"])
        for part in (runs[runs["signal"] == 1], runs[runs["signal"] == 0], rival_runs)
    )
    # A joint test has no fold change.
    has_interval = ~signal.index.get_level_values("experiment").str.startswith("any")
    table = {
        METHOD: entries(signal),
        RIVAL: entries(rival),
        "covered": signal[has_interval].apply(lambda row: f"{row['covered']:g} of {row['found']:g}", axis=1),
        "share with calls, without signal": no_signal["fdr"].round(2),
    }
    print(markdown(pd.DataFrame(table).reset_index()))


if __name__ == "__main__":
    main()
