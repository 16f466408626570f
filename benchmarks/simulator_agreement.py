"""Whether two benchmarks rank methods alike: python benchmarks/simulator_agreement.py FOLDER FOLDER

As in the paper, this is Spearman's correlation of mean ranks under the published definitions. It uses the
methods that both folders have, at 5 samples per group.
"""

import sys
from pathlib import Path

import pandas as pd
from scipy import stats


def mean_ranks(folder: Path) -> pd.DataFrame:
    ranks = pd.read_csv(folder / "tables" / "ranks.csv", dtype={"samples_per_group": str})
    return ranks.query("samples_per_group == '5'").pivot_table("rank_published", "method", "metric")


if __name__ == "__main__":
    first, second = (mean_ranks(Path(folder)) for folder in sys.argv[1:])
    for metric in first:
        both = pd.concat([first[metric], second[metric]], axis=1).dropna()
        rho, pvalue = stats.spearmanr(both)
        print(f"{metric}: rho {rho:.2f}, p {pvalue:.1e}, {len(both)} methods")
