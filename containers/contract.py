"""Writing a container's input and reading its output, as docs/development/contract.md lays them down."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pydantic import BaseModel, ValidationError

from circdem.core.limits import Limits
from circdem.core.model import Model
from circdem.core.outcome import OPTIONAL_COLUMNS, RESULT_COLUMNS, Outcome, Status
from circdem.methods.catalogue import Method

MAX_MESSAGE_LENGTH = 1000


@dataclass(frozen=True, eq=False)
class MatrixInput:
    """What one job reads.

    `samples` holds ``condition`` and only those optional columns that the method is to use. `design` and
    `contrast` are those of a `Model`. `layers` has the tables that the method declares, each with a
    column per sample: ``linear`` has the rows of `counts`, and ``genes`` a row per gene.
    """

    counts: pd.DataFrame
    samples: pd.DataFrame
    weights: pd.DataFrame | None = None
    design: pd.DataFrame | None = None
    contrast: pd.DataFrame | None = None
    layers: Mapping[str, pd.DataFrame] = field(default_factory=dict)


def with_model(matrix: MatrixInput, model: Model) -> MatrixInput:
    """Return `matrix` with the design and contrast that `model` gives for its samples."""
    return replace(matrix, design=model.matrix(matrix.samples), contrast=model.contrast(matrix.samples))


class _StatusFile(BaseModel):
    status: Status
    cpu_seconds: float = 0.0
    peak_memory_mb: float = 0.0
    message: str = ""


class _BrokenContract(Exception):
    pass


@lru_cache(maxsize=8)
def _neutral_names(prefix: str, number: int) -> pd.Index:
    return pd.Index([f"{prefix}{position}" for position in range(1, number + 1)], dtype=object)


def write_matrix(matrix: MatrixInput, folder: Path) -> None:
    folder.mkdir()
    samples = _neutral_names("s", len(matrix.samples))
    matrix.samples.set_axis(samples).to_csv(folder / "samples.csv", index_label="sample_id")
    if matrix.design is not None and matrix.contrast is not None:
        matrix.design.set_axis(samples).to_csv(folder / "design.csv", index_label="sample_id")
        matrix.contrast.to_csv(folder / "contrast.csv", index_label="coefficient")
    for name, table in {"counts": matrix.counts, "weights": matrix.weights, **matrix.layers}.items():
        if table is not None:
            rows = _neutral_names("g" if name == "genes" else "f", len(table))
            # An unknown count becomes an empty cell.
            values = (pa.array(column, from_pandas=True) for column in table.to_numpy().T)
            columns = pa.table([pa.array(rows), *values], names=["feature_id", *samples])
            pyarrow.csv.write_csv(columns, folder / f"{name}.csv")


def job_row(job_id: str, method: Method, matrix: str, seed: int, limits: Limits) -> dict[str, object]:
    return {
        "job_id": job_id,
        "method": method.id,
        "matrix": matrix,
        "seed": seed,
        "time_limit_seconds": limits.seconds,
        "memory_limit_mb": limits.memory_mb,
        "parameters": json.dumps(method.parameters),
    }


def read_outcome(folder: Path, method: Method, feature_count: int, sample_count: int) -> Outcome:
    """The finished job in `folder`, with its rows in the order of the input."""
    features, samples = _neutral_names("f", feature_count), _neutral_names("s", sample_count)
    try:
        reported = _StatusFile.model_validate_json((folder / "status.json").read_bytes())
    except ValidationError as error:
        return Outcome(Status.ERROR, message=f"status.json breaks the contract: {error.errors()[0]['msg']}.")
    status, table, message = reported.status, None, reported.message.strip()
    if status is Status.OK:
        try:
            if method.produces == "weights":
                table = _read_table(folder / "weights.csv", features, list(samples))
            else:
                table = _read_table(folder / "results.csv", features, RESULT_COLUMNS, OPTIONAL_COLUMNS)
                _check_results(table)
        except _BrokenContract as breach:
            status, table, message = Status.ERROR, None, str(breach)
    return Outcome(status, table, reported.cpu_seconds, reported.peak_memory_mb, message[:MAX_MESSAGE_LENGTH])


def _read_table(
    path: Path, features: pd.Index, columns: list[str], optional: Sequence[str] = ()
) -> pd.DataFrame:
    types = {"feature_id": pa.string()} | dict.fromkeys([*columns, *optional], pa.float64())
    try:
        table = pyarrow.csv.read_csv(
            path,
            read_options=pyarrow.csv.ReadOptions(use_threads=False),
            convert_options=pyarrow.csv.ConvertOptions(column_types=types),
        )
    except (FileNotFoundError, pa.ArrowInvalid) as error:
        cause = "it is missing" if isinstance(error, FileNotFoundError) else error.args[0]
        raise _BrokenContract(f"Cannot read the method's {path.name}: {cause}") from error
    for column in ["feature_id", *columns]:
        if table.column_names.count(column) != 1:
            raise _BrokenContract(f"The method's {path.name} needs one column {column!r}.")
    columns = [*columns, *(column for column in optional if table.column_names.count(column) == 1)]
    names = pd.Index(table["feature_id"].to_numpy(), dtype=object)
    positions = features.get_indexer(names)
    if (positions < 0).any():
        raise _BrokenContract(f"The method returned an unknown feature, {names[positions < 0][0]!r}.")
    if (repeated := np.bincount(positions) > 1).any():
        raise _BrokenContract(f"The method returned the feature {features[int(repeated.argmax())]!r} twice.")
    values = np.full((len(features), len(columns)), np.nan)
    values[positions] = np.column_stack([table[column].to_numpy() for column in columns])
    return pd.DataFrame(values, columns=columns)


def _check_results(table: pd.DataFrame) -> None:
    # Values above 1 pass, since SAMseq's formulas give them.
    probabilities = table[["pvalue", "padj"]].to_numpy()
    if np.isnan(probabilities).all():
        raise _BrokenContract("The method returned no p-value for any feature.")
    if (probabilities < -1e-9).any():
        raise _BrokenContract("The method returned a negative p-value.")
