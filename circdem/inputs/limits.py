"""The sizes past which input is refused. All lie well above the largest real studies."""

from circdem.errors import InputError

MAX_FEATURES = 2_000_000
MAX_SAMPLES = 2_000
MAX_CELLS = 200_000_000
MAX_COLUMNS = MAX_SAMPLES + 100
MAX_LONG_ROWS = 20_000_000
MAX_TEXT_BYTES = 1_000_000_000
MAX_WORKBOOK_BYTES = 500_000_000
MAX_LINE_BYTES = 16_000_000


def refuse_past(limit: int, size: int, unit: str, source: str) -> None:
    if size > limit:
        raise InputError(
            f"{source} holds more than {limit:,} {unit}, which is circdem's limit. "
            "Check that it is the right file, or cut it down."
        )


def check_shape(features: int, samples: int, source: str) -> None:
    refuse_past(MAX_FEATURES, features, "features", source)
    refuse_past(MAX_SAMPLES, samples, "samples", source)
    refuse_past(MAX_CELLS, features * samples, "cells", source)
