"""``qc``: checking the samples. It runs no method, and works for a sheet whose design cannot be fitted."""

from functools import partial
from pathlib import Path

import pandas as pd

from circdem.commands.experiment import Inputs
from circdem.commands.publishing import Manifest, publish
from circdem.core.dataset import Dataset
from circdem.core.files import write_csv
from circdem.description.read_classes import reads_per_gene
from circdem.description.samples import SampleChecks, check_samples
from circdem.inputs.design import DesignOptions, read_terms
from circdem.store.output_folder import REPORT, OutputFolder

SAMPLES = "samples.csv"


def qc(given: Inputs, options: DesignOptions, folder: OutputFolder) -> tuple[pd.DataFrame, list[str]]:
    """Return the table of samples, and the lines for the terminal."""
    dataset = given.read(options.compare)
    in_design = list(dict.fromkeys(name for term in read_terms(dataset, options)[0] for name in term))
    checks = check_samples(dataset, in_design)
    folder.check([SAMPLES, REPORT])
    folder.prepare()
    configuration = {"in_design": in_design, "compare": options.compare}
    record = {"configuration": configuration, "inputs": {"study": given.fingerprints()}}
    publish(folder, record, [], partial(_write, dataset, checks), dataset.notes)
    flagged = int((checks.table["flags"] != "").sum())
    return checks.table, [
        f"{flagged} of {len(checks.table)} samples are flagged.",
        *checks.warnings,
        *dataset.notes,
    ]


def _write(dataset: Dataset, checks: SampleChecks, staging: Path, _manifest: Manifest) -> None:
    # Matplotlib is slow to import, and only this step draws.
    from circdem.report.page import write_page
    from circdem.report.qc import qc_sections

    write_csv(checks.table, staging / SAMPLES)
    write_page(staging, "Sample checks", qc_sections(checks, reads_per_gene(dataset), dataset.notes))
