"""Writing a container's input and reading its output, as docs/contract.md lays them down."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pydantic import BaseModel, ValidationError

from circdem.catalogue import Method
from circdem.outcome import RESULT_COLUMNS, Outcome, Status
from circdem.workflow.limits import Limits

MAX_MESSAGE_LENGTH = 1000


@dataclass(frozen=True, eq=False)
class MatrixInput:
    """`samples` holds ``condition`` and only those optional columns that the method is to use."""

    counts: pd.DataFrame
    samples: pd.DataFrame
    weights: pd.DataFrame | None = None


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
    features, samples = _neutral_names("f", len(matrix.counts)), _neutral_names("s", len(matrix.samples))
    matrix.samples.set_axis(samples).to_csv(folder / "samples.csv", index_label="sample_id")
    for name, table in (("counts", matrix.counts), ("weights", matrix.weights)):
        if table is not None:
            columns = pa.table([pa.array(features), *table.to_numpy().T], names=["feature_id", *samples])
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
                table = _read_table(folder / "results.csv", features, RESULT_COLUMNS)
                _check_results(table)
        except _BrokenContract as breach:
            status, table, message = Status.ERROR, None, str(breach)
    return Outcome(status, table, reported.cpu_seconds, reported.peak_memory_mb, message[:MAX_MESSAGE_LENGTH])


def _read_table(path: Path, features: pd.Index, columns: list[str]) -> pd.DataFrame:
    types = {"feature_id": pa.string()} | dict.fromkeys(columns, pa.float64())
    try:
        table = pyarrow.csv.read_csv(
            path,
            read_options=pyarrow.csv.ReadOptions(use_threads=False),
            convert_options=pyarrow.csv.ConvertOptions(column_types=types, include_columns=list(types)),
        )
    except (FileNotFoundError, pa.ArrowInvalid, pa.ArrowKeyError) as error:
        cause = "it is missing" if isinstance(error, FileNotFoundError) else error.args[0]
        raise _BrokenContract(f"Cannot read the method's {path.name}: {cause}") from error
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
