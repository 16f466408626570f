"""``circdem convert``"""

from pathlib import Path
from typing import Annotated

from typer import Option

from circdem.cli import options as shared
from circdem.core.errors import InputError

_CONVERTED_START = b"feature_id,"


def convert(
    samples: shared.Samples,
    output: Annotated[Path, Option(help="The CSV file to write.")],
    counts: shared.Counts = None,
    file_format: shared.Format = None,
) -> None:
    """Write the count matrix as circdem reads it, unfiltered."""
    from circdem.core.files import write_csv
    from circdem.inputs import input_files, read_matrix

    if output.suffix.lower() in (".xlsx", ".xls", ".tsv"):
        raise InputError(f"convert writes CSV, so name the output {output.stem}.csv.")
    matrix = read_matrix(counts, samples, file_format=file_format)
    if output.exists():
        _refuse_to_lose(output, input_files(counts, samples))
    write_csv(matrix.counts.rename_axis("feature_id").reset_index(), output)
    features, sample_count = matrix.counts.shape
    print(*matrix.notes, f"Wrote {features:,} features by {sample_count:,} samples to {output}", sep="\n")


def _refuse_to_lose(output: Path, inputs: list[Path]) -> None:
    """Only what looks like an earlier conversion is replaced."""
    if any(output.samefile(path) for path in inputs):
        raise InputError(f"{output} is one of the inputs. Choose another --output.")
    if not output.is_file():
        raise InputError(f"{output} is not an ordinary file. Choose another --output.")
    with output.open("rb") as existing:
        if existing.read(len(_CONVERTED_START)) not in (b"", _CONVERTED_START):
            raise InputError(
                f"{output} exists and will not be overwritten. Remove it, or choose another --output."
            )
