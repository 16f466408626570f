"""Write the synthetic wound study beside this script: ``python configs/wound-example/make_example.py``."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd

SEED = 1
GENES = 600
GENES_ON_Y = 3
CIRCLES_PER_GENE = 2
EXONS_PER_GENE = 5
SEXES = {"donor1": "female", "donor2": "male", "donor3": "female", "donor4": "male", "donor5": "male"}
CONDITIONS = ("skin", "day1", "day7")
TYPICAL_MAPPED_READS = 60e6
MIN_READS = 2

CHANGED_HOST_SHARE = 0.12
CHANGED_CIRCLE_SHARE = 0.08
# The share of a change that shows on day 1 and on day 7: early, lasting and late.
TIME_COURSES = np.array([[1, 0], [1, 1], [0, 1]])

CIRI2_HEADER = (
    "circRNA_ID\tchr\tcircRNA_start\tcircRNA_end\t#junction_reads\tSM_MS_SMS\t#non_junction_reads\t"
    "junction_reads_ratio\tcircRNA_type\tgene_id\tstrand\tjunction_reads_ID\n"
)


def make_exons(rng: np.random.Generator) -> pd.DataFrame:
    """Return a row per exon. The genes follow each other along five chromosomes and chrY."""
    numbers = np.arange(GENES)
    chromosomes = np.where(
        numbers < GENES - GENES_ON_Y, [f"chr{1 + 5 * n // GENES}" for n in numbers], "chrY"
    )
    genes = {
        "number": numbers,
        "chrom": chromosomes,
        "strand": rng.choice(["+", "-"], GENES),
        "gene_id": [f"SYNG{n + 1:05}" for n in numbers],
        "gene": [f"SYN{n + 1}" for n in numbers],
    }
    exons = pd.DataFrame(genes).loc[numbers.repeat(EXONS_PER_GENE)].reset_index(drop=True)
    lengths = 10 * rng.integers(8, 30, len(exons))
    steps = pd.Series(lengths + 100 * rng.integers(3, 15, len(exons)))
    exons["end"] = steps.groupby(exons["chrom"]).cumsum()
    exons["start"] = exons["end"] - lengths + 1
    return exons


def make_circles(exons: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Return a row per circRNA. Each joins inner exons of its gene, which have both splice sites."""
    spans = np.transpose(np.triu_indices(EXONS_PER_GENE - 2)) + 1
    first, last = np.concatenate(
        [
            gene * EXONS_PER_GENE + spans[np.sort(rng.choice(len(spans), CIRCLES_PER_GENE, replace=False))]
            for gene in range(GENES)
        ]
    ).T
    return exons.iloc[first].assign(end=exons["end"].to_numpy()[last]).reset_index(drop=True)


def make_samples(rng: np.random.Generator) -> pd.DataFrame:
    rows = [(f"{donor}_{day}", day, donor, sex) for day in CONDITIONS for donor, sex in SEXES.items()]
    samples = pd.DataFrame(rows, columns=["sample_id", "condition", "subject", "sex"])
    samples["library_size"] = np.rint(TYPICAL_MAPPED_READS * rng.lognormal(0, 0.2, len(rows))).astype(int)
    samples["file"] = "ciri2/" + samples["sample_id"] + ".ciri.gz"
    return samples


def draw_changes(is_changed: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return log2 fold changes over skin, with a column for day 1 and one for day 7."""
    sizes = rng.uniform(1, 2.5, len(is_changed)).round(2) * rng.choice([-1, 1], len(is_changed))
    return (is_changed * sizes)[:, None] * rng.choice(TIME_COURSES, len(is_changed)) + 0.0


def make_truth(circles: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Return each circRNA's kind of change. A host's change reaches the linear reads of all its circles."""
    is_autosomal = (circles["chrom"] != "chrY").to_numpy()
    linear = draw_changes(rng.random(GENES) < CHANGED_HOST_SHARE, rng)[circles["number"]]
    linear[~is_autosomal] = 0
    host_changes = linear.any(axis=1)
    follows = host_changes & (rng.random(len(circles)) < 0.5)
    alone = is_autosomal & ~host_changes & (rng.random(len(circles)) < CHANGED_CIRCLE_SHARE)
    circular = np.where(follows[:, None], linear, draw_changes(alone, rng))
    truth = pd.DataFrame(
        {
            "feature_id": [f"{c.chrom}:{c.start}-{c.end}:{c.strand}" for c in circles.itertuples()],
            "gene": circles["gene"],
            "kind": np.select([follows, host_changes, alone], ["both", "host_only", "circle_only"], "none"),
        }
    )
    truth[["circle_log2fc_day1", "circle_log2fc_day7"]] = circular
    truth[["linear_log2fc_day1", "linear_log2fc_day7"]] = linear
    return truth


def draw_reads(
    circles: pd.DataFrame, samples: pd.DataFrame, truth: pd.DataFrame, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the back-spliced and the linear reads, circRNAs by samples."""
    donors = pd.factorize(samples["subject"])[0]
    days = pd.get_dummies(samples["condition"])[["day1", "day7"]].to_numpy(float).T

    def variation(rows: int, between_donors: float, between_samples: float) -> np.ndarray:
        of_donor = rng.lognormal(0, between_donors, (rows, len(SEXES)))[:, donors]
        return of_donor * rng.lognormal(0, between_samples, of_donor.shape)

    def fold_changes(layer: str) -> np.ndarray:
        return 2 ** (truth.filter(like=f"{layer}_log2fc").to_numpy() @ days)

    on_y = (circles["chrom"] == "chrY").to_numpy()[:, None]
    hosts = np.where(on_y, 100, rng.lognormal(np.log(45), 0.9, (GENES, 1))[circles["number"]])
    ratios = np.where(on_y, 0.1, rng.lognormal(np.log(0.08), 1.0, on_y.shape))
    expression = hosts * variation(GENES, 0.3, 0.15)[circles["number"]]
    expression *= samples["library_size"].to_numpy() / TYPICAL_MAPPED_READS
    expression *= ~(on_y & (samples["sex"] == "female").to_numpy())
    circular = expression * ratios * variation(len(circles), 0.2, 0.15) * fold_changes("circle")
    return rng.poisson(circular), rng.poisson(expression * fold_changes("linear"))


def ciri2_text(circles: pd.DataFrame, circular: np.ndarray, linear: np.ndarray) -> str:
    """Return one sample's file. A circRNA under the threshold has no row, and so no linear count."""
    lines = [CIRI2_HEADER]
    for c, reads, others in zip(circles.itertuples(), circular, linear, strict=True):
        if reads >= MIN_READS:
            ratio = f"{2 * reads / (2 * reads + others):.3f}" if others else "1"
            names = "synthetic," * reads
            lines.append(
                f"{c.chrom}:{c.start}|{c.end}\t{c.chrom}\t{c.start}\t{c.end}\t{reads}\t1_1_0\t{others}\t"
                f"{ratio}\texon\t{c.gene_id},\t{c.strand}\t{names}\n"
            )
    return "".join(lines)


def gtf_text(exons: pd.DataFrame) -> str:
    return "##description: synthetic genes, which belong to no organism\n" + "".join(
        f"{e.chrom}\tsynthetic\texon\t{e.start}\t{e.end}\t.\t{e.strand}\t.\t"
        f'gene_id "{e.gene_id}"; transcript_id "{e.gene_id}.1"; gene_name "{e.gene}";\n'
        for e in exons.itertuples()
    )


def make_example() -> dict[str, str]:
    """Return the text of each file, by its path."""
    rng = np.random.default_rng(SEED)
    exons = make_exons(rng)
    circles, samples = make_circles(exons, rng), make_samples(rng)
    truth = make_truth(circles, rng)
    circular, linear = draw_reads(circles, samples, truth, rng)
    return {
        "samples.csv": samples.to_csv(index=False, lineterminator="\n"),
        "truth.csv.gz": truth.to_csv(index=False, lineterminator="\n"),
        "genes.gtf.gz": gtf_text(exons),
    } | {name: ciri2_text(circles, circular[:, n], linear[:, n]) for n, name in enumerate(samples["file"])}


def main() -> None:
    for name, text in make_example().items():
        path = Path(__file__).parent / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(text.encode(), mtime=0) if path.suffix == ".gz" else text.encode())


if __name__ == "__main__":
    main()
