"""``circdem convert``"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from circdem.cli import options as shared
from circdem.errors import InputError


@shared.with_options({name: option for name, option in shared.INPUT.items() if name != "compare"})
def convert(
    samples: shared.Samples,
    output: Annotated[Path, Option(help="The CSV file to write.")],
    linear_output: Annotated[Path | None, Option(help="Write the linear counts here.")] = None,
    annotation_output: Annotated[Path | None, Option(help="Write the annotation here.")] = None,
    force: Annotated[bool, Option("--force", help="Replace output files that exist.")] = False,
    **options: Any,
) -> None:
    """Write the count matrix as circdem reads it, unfiltered."""
    from circdem import inputs
    from circdem.core.files import csv_bytes, write_bytes

    outputs = list(filter(None, [output, linear_output, annotation_output]))
    _check_names(outputs)
    counts, linear, genes, gtf, annotation = map(
        options.get, ("counts", "linear", "genes", "gtf", "annotation")
    )
    reading = {name: options[name] for name in ("file_format", "columns", "linear", "genes")}
    dataset = inputs.check_samples(
        inputs.read_matrix(counts, samples, **reading), keep_shallow=options["keep_shallow"]
    )
    dataset = inputs.with_host_counts(inputs.annotate(dataset, gtf=gtf, annotation=annotation))
    features, sample_count = dataset.counts.shape
    tables = {output: (dataset.counts, f"{features:,} features by {sample_count:,} samples")}
    if linear_output:
        tables[linear_output] = (
            dataset.linear_counts("--linear-output").astype("Int64"),
            "the linear counts",
        )
    if annotation_output:
        tables[annotation_output] = (dataset.annotations, "the annotation")

    contents = {
        path: csv_bytes(table.rename_axis("feature_id").reset_index(allow_duplicates=True), path.name)
        for path, (table, _) in tables.items()
    }
    read = [
        *inputs.input_files(counts, samples, linear=linear, genes=genes),
        *filter(None, [gtf, annotation]),
    ]
    for path in filter(Path.exists, outputs):
        _refuse_to_lose(path, contents[path], read, force=force)
    for path, content in contents.items():
        write_bytes(content, path)
    print(*dataset.notes, *(f"Wrote {what} to {path}" for path, (_, what) in tables.items()), sep="\n")


def _check_names(outputs: list[Path]) -> None:
    for path in outputs:
        if path.suffix.lower() in (".xlsx", ".xls", ".tsv"):
            raise InputError(f"convert writes CSV, so name the output {path.stem}.csv.")
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("Two of the outputs are the same file. Give each a name of its own.")


def _refuse_to_lose(output: Path, content: bytes, inputs: list[Path], *, force: bool) -> None:
    if any(output.samefile(path) for path in inputs):
        raise InputError(f"{output} is one of the inputs. Choose another output.")
    if not output.is_file():
        raise InputError(f"{output} is not an ordinary file. Choose another output.")
    size = output.stat().st_size
    if size and not force and (size != len(content) or output.read_bytes() != content):
        raise InputError(
            f"{output} exists with other content, and will not be overwritten. "
            "Choose another output, or replace it with --force."
        )
