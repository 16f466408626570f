"""The cost of annotating from a large GTF, and agreement with a real study's host genes.

    python benchmarks/annotation.py cost [GIGABYTES]
    python benchmarks/annotation.py agreement CIRCEXPLORER2_FILE FEATURES_CSV

`cost` writes a temporary GTF in GENCODE's form (1.5 GB by default) and annotates 200,000 circRNAs from it.
`agreement` makes a GTF of the exons that a CIRCexplorer2 file lists, and annotates another study's circRNAs,
given as a table with ``feature_id``, ``strand`` and ``gene``.
"""

import random
import resource
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from circdem.core.dataset import Dataset
from circdem.errors import InputError
from circdem.inputs import annotate

CIRCLES = 200_000


def dataset_of(ids: Sequence[str]) -> Dataset:
    return Dataset(pd.DataFrame({"sample": 1}, index=ids), pd.DataFrame(index=["sample"]))


def write_large_gtf(path: Path, size: float) -> list[str]:
    """Write genes until the file has `size` bytes, and return the ids of circRNAs in them.

    Three lines in four are exons, more than in GENCODE. A fifth of the circRNAs match no exon boundary.
    """
    rng = random.Random(1)
    circles = []
    with path.open("w") as handle:
        gene = 0
        while handle.tell() < size:
            gene += 1
            chrom, strand, origin = f"chr{gene % 22 + 1}", "+-"[gene % 2], gene // 22 * 60_000
            starts = sorted(rng.sample(range(origin + 1, origin + 80_000, 400), 20))
            for transcript in range(6):
                for number, start in enumerate(sorted(rng.sample(starts, 8))):
                    rest = (
                        f'{start}\t{start + 150}\t.\t{strand}\t.\tgene_id "SYNG{gene:011}.1"; '
                        f'transcript_id "SYNT{gene:010}{transcript}.1"; gene_type "protein_coding"; '
                        f'gene_name "SYN{gene}"; transcript_type "protein_coding"; '
                        f'transcript_name "SYN{gene}-20{transcript}"; exon_number {number + 1}; '
                        f'exon_id "SYNE{start:011}.1"; level 2; protein_id "SYNP{gene:011}.1"; '
                        f'transcript_support_level "1"; tag "basic"; havana_gene "SYNH{gene:011}.1";\n'
                    )
                    handle.write(f"{chrom}\tsynthetic\texon\t{rest}")
                    if number % 3 == 1:
                        handle.write(f"{chrom}\tsynthetic\tCDS\t{rest}")
            for number in range(5):
                off = 7 * (number == 0)
                circles.append(
                    f"{chrom}:{starts[number + 5] + off}-{starts[number + 8] + 150 + off}:{strand}"
                )
    return rng.sample(circles, min(CIRCLES, len(circles)))


def cost(gtf: Path, gigabytes: str = "1.5") -> None:
    dataset = dataset_of(write_large_gtf(gtf, float(gigabytes) * 1e9))
    started = time.process_time()
    with gtf.open() as handle:
        lines = sum(1 for line in handle if line.split("\t"))
    split = time.process_time()
    print(*annotate(dataset, gtf=gtf).notes)
    seconds = time.process_time() - split
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{gtf.stat().st_size / 1e9:.2f} GB in {lines:,} lines; peak memory {peak / 1e6:,.0f} MB")
    print(f"{seconds:.0f} CPU seconds, {seconds / (split - started):.0f} times that of splitting each line")


def agreement(gtf: Path, circexplorer2: str, features: str) -> None:
    calls = pd.read_csv(circexplorer2, sep="\t", header=None, dtype={10: str, 11: str})
    with gtf.open("w") as handle:
        for call in calls[calls[13] == "circRNA"].itertuples(index=False):
            for size, offset in zip(call[10].split(","), call[11].split(","), strict=True):
                start = call[1] + int(offset)
                handle.write(
                    f"{call[0]}\t.\texon\t{start + 1}\t{start + int(size)}\t.\t{call[5]}\t.\t"
                    f'gene_id "{call[14]}"; transcript_id "{call[15]}";\n'
                )
    study = pd.read_csv(features)
    place = study["feature_id"].str.extract(r"(.+):(\d+)\D(\d+)").astype({1: int, 2: int})
    for label, start, end in [("as given", 0, 0), ("from 0", -1, 0), ("moved by 1,000", 1000, 1000)]:
        ids = place[0] + ":" + (place[1] + start).astype(str) + "-" + (place[2] + end).astype(str)
        try:
            annotated = annotate(dataset_of(list(ids + ":" + study["strand"])), gtf=gtf)
        except InputError as error:
            print(f"{label}: refused. {error}")
            continue
        pairs = study.assign(ours=annotated.annotations["gene"].to_numpy()).query("ours != ''")
        differing = pairs[pairs["ours"] != pairs["gene"]]
        print(f"{label}:", *annotated.notes, f"{len(pairs) - len(differing):,} have the study's symbol.")
        if not start:
            print(differing[["ours", "gene"]].value_counts().to_string())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        {"cost": cost, "agreement": agreement}[sys.argv[1]](Path(scratch) / "genes.gtf", *sys.argv[2:])
