"""Working through a matrix a few rows at a time, so that temporary arrays stay small."""

from collections.abc import Iterator

CELLS_PER_CHUNK = 50_000


def row_chunks(rows: int, columns: int) -> Iterator[slice]:
    """Yield consecutive slices of the rows, each of at most `CELLS_PER_CHUNK` cells or of one row."""
    step = max(1, CELLS_PER_CHUNK // columns)
    for start in range(0, rows, step):
        yield slice(start, start + step)
