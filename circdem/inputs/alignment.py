"""Finding the features of the counts in another table, which may name the same junctions another way."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
import pandas as pd

from circdem.inputs.annotation_positions import parse_position
from circdem.inputs.coordinates import Junction


def matching_rows(features: pd.Index, names: Sequence[str]) -> npt.NDArray[np.intp]:
    """Return the row of each feature among the distinct `names`, or -1.

    A feature matches its own name, or else the one name with its position and no other strand. If no name
    is equal, all starts may be one apart: the shift that matches most features is used.
    """
    rows = pd.Index(names).get_indexer(features)
    unmatched = np.flatnonzero(rows < 0)
    if not len(unmatched):
        return rows
    at_place: dict[tuple[str, int, int], list[tuple[str, int]]] = defaultdict(list)
    for row, found in enumerate(map(parse_position, names)):
        if found:
            at_place[found[:3]].append((found[3], row))

    def row_of(found: Junction | None, shift: int) -> int:
        if found is None:
            return -1
        chromosome, start, end, strand = found
        listed = at_place.get((chromosome, start + shift, end), [])
        fitting = [row for other, row in listed if other == strand or not other or not strand]
        return fitting[0] if len(fitting) == 1 else -1

    positions = list(map(parse_position, features[unmatched]))
    shifts = (0, -1, 1) if len(unmatched) == len(features) else (0,)
    options = ([row_of(found, shift) for found in positions] for shift in shifts)
    rows[unmatched] = min(options, key=lambda option: option.count(-1))
    return rows
