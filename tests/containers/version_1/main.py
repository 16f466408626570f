"""An entry point written from version 1 of the contract alone. It accepts nothing that version lacked."""

import csv
import json
import os
import sys
import threading
from pathlib import Path


def rows(path):
    with path.open(newline="") as handle:
        return list(csv.reader(handle))[1:]


threading.Thread(target=lambda: (os.read(sys.stdin.fileno(), 1), os._exit(1)), daemon=True).start()

for job_id, _method, matrix, _seed, _seconds, _memory, parameters in rows(Path("/in/jobs.csv")):
    given, out = Path("/in", matrix), Path("/out", job_id)
    assert sorted(path.name for path in given.iterdir()) == ["counts.csv", "samples.csv"]
    signs = [{"A": -1, "B": 1}[condition] for _sample, condition in rows(given / "samples.csv")]
    pvalue = json.loads(parameters)["pvalue"]
    lines = ["feature_id,pvalue,padj,log2fc"]
    for feature, *counts in rows(given / "counts.csv"):
        shift = sum(sign * int(count) for sign, count in zip(signs, counts, strict=True))
        lines.append(f"{feature},{pvalue},,{shift}")
    out.mkdir()
    (out / "results.csv").write_text("\n".join(lines) + "\n")
    (out / "partial").write_text('{"status": "ok", "cpu_seconds": 0.1, "peak_memory_mb": 9, "message": ""}')
    (out / "partial").rename(out / "status.json")
