"""Output folders that release 0.1.0 wrote, each in an archive with its inputs.

They were made once, from the repository's root, and are not made again:

    git worktree add ../release 7f02bfe
    python -m tests.stored.folders ../release

Two things keep them small. Figures are saved as thumbnails and uncompressed PDFs, which pack well. The store
keeps at most 20 entries of each kind, which thins only that of `advise`; a user may delete from it too.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

STORED = Path(__file__).parent / "release-0.1.0"

INPUTS = "--counts counts.csv --samples samples.csv --outdir out"
COMMANDS = {
    "analyse": f"analyse {INPUTS} --method voom-dt,voom-qn",
    "analyse-paired": f"analyse {INPUTS} --method voom-dt --paired --covariates rin",
    "advise": f"advise {INPUTS} --methods voom-dt",
    "benchmark": "benchmark --config config.yaml --outdir out",
}
CONFIGURATION = """\
seed: 3
sources:
  - {name: example, counts: counts.csv, samples: samples.csv}
simulators: [thinning, negbin]
samples_per_group: [3v4]
replicates: 2
methods: [voom-dt, voom-qn]
"""
RELEASE_WITH_SMALL_FIGURES = """\
from circdem.cli import main
from circdem.report import style

style.SETTINGS.update({"savefig.dpi": 12, "pdf.compression": 0})
main()
"""


def unpack(name, folder):
    """Put the inputs of a command in `folder`, and return its output folder."""
    with tarfile.open(STORED / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "out"


def write_inputs(name, example, folder):
    """The example's 100 most abundant features, in the first 8 samples of each group."""
    samples = pd.read_csv(example / "samples.csv", index_col=0).groupby("condition").head(8)
    if name == "analyse-paired":
        samples["subject"] = "donor_" + samples.index.str[-2:]
        samples["rin"] = np.random.default_rng(1).uniform(6, 10, len(samples)).round(1)
    counts = pd.read_csv(example / "counts.csv.gz", index_col=0)[samples.index]
    counts.loc[counts.sum(axis=1).nlargest(100).index].sort_index().to_csv(folder / "counts.csv")
    samples.to_csv(folder / "samples.csv")
    if name == "benchmark":
        (folder / "config.yaml").write_text(CONFIGURATION)


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def make_archive(name, release):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(name, release / "configs" / "example", folder)
        command = [sys.executable, "-c", RELEASE_WITH_SMALL_FIGURES, *shlex.split(COMMANDS[name])]
        subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": str(release)}, check=True)
        for kind in ("matrices", "results", "scores"):
            for entry in sorted(folder.glob(f"out/circdem-store/{kind}/*"))[20:]:
                shutil.rmtree(entry)
        STORED.mkdir(exist_ok=True)
        with tarfile.open(STORED / f"{name}.tar.xz", "w:xz") as archive:
            for path in sorted(folder.iterdir()):
                archive.add(path, path.name, filter=without_owner)


if __name__ == "__main__":
    for name in COMMANDS:
        make_archive(name, Path(sys.argv[1]).resolve())
