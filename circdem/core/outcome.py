"""What became of one method on one matrix."""

from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

RESULT_COLUMNS = ["pvalue", "padj", "log2fc"]
# The standard error of the fold change, and the ends of its 95% interval.
OPTIONAL_COLUMNS = ["log2fc_se", "log2fc_low", "log2fc_high"]


class Status(StrEnum):
    OK = "ok"
    ERROR = "error"
    TIMEOUT = "timeout"
    OUT_OF_MEMORY = "out_of_memory"
    NOT_APPLICABLE = "not_applicable"

    @property
    def failed(self) -> bool:
        return self not in (Status.OK, Status.NOT_APPLICABLE)


@dataclass(frozen=True, eq=False)
class Outcome:
    """A method's result or its recorded failure.

    With status ok, `table` is indexed like the counts and holds `RESULT_COLUMNS` (NaN is missing), or,
    for a weights step, a column per sample. Otherwise it is None and `message` gives the cause.
    """

    status: Status
    table: pd.DataFrame | None = None
    cpu_seconds: float = 0.0
    peak_memory_mb: float = 0.0
    message: str = ""
