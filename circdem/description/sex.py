"""Sex labels, checked against the reads of circRNAs on chromosome Y."""

import numpy as np
import pandas as pd

from circdem.core.dataset import Dataset
from circdem.inputs.coordinates import CHROMOSOME

_WORDS = {"male": "male", "man": "male", "xy": "male", "female": "female", "woman": "female", "xx": "female"}
_INITIALS = {"m": "male", "f": "female", "w": "female"}
_ON_Y = r"(?:chr)?y(?:$|[:_|-])|NC_000024\."

# Fewer expected reads than this can be missed by chance.
MIN_READS = 10


def sex_labels(sheet: pd.DataFrame) -> dict[str, pd.Series]:
    """Return each column that gives sexes, as ``male``, ``female`` or NaN.

    Initials count only under a heading with "sex" or "gender", since M and F can also name batches.
    """
    found = {}
    for name, column in sheet.items():
        headed = any(word in str(name).lower() for word in ("sex", "gender"))
        labels = column.str.lower().map(_WORDS | _INITIALS if headed else _WORDS)
        if labels.notna().any():
            found[str(name)] = labels
    return found


def y_counts(dataset: Dataset) -> pd.DataFrame:
    """Return the counts of the circRNAs that their id or annotation places on chromosome Y."""
    places = [dataset.counts.index.to_series()]
    places += [text for name, text in dataset.annotations.items() if str(name).lower() in CHROMOSOME]
    on_y = [place.astype(str).str.match(_ON_Y, case=False, na=False).to_numpy() for place in places]
    return dataset.counts[np.any(on_y, axis=0)]


def contradicted(counts: pd.DataFrame, reads: pd.Series, labels: pd.Series) -> pd.Series | None:
    """Return the chrY reads of the samples whose label they contradict, or None if there are too few to tell.

    A circRNA that most samples of both sexes have is pseudoautosomal, and is left out. Of the two sexes'
    median rates per read, the higher is that of males and the lower is background; so labels that are all
    reversed are found too. A male label is contradicted by under a tenth of the reads expected of a male.
    A female one is contradicted by over a third of them, if that is also ten times the background.
    """
    sexes = [labels.index[labels == sex] for sex in ("male", "female") if (labels == sex).any()]
    if len(sexes) == 2:
        counts = counts[(counts[sexes[0]].median(axis=1) == 0) | (counts[sexes[1]].median(axis=1) == 0)]
    on_y = counts.sum()
    rates = [(on_y / reads)[samples].median() for samples in sexes]
    if not rates:
        return None
    expected, background = max(rates) * reads, min(rates) * reads
    lacks_y = (expected >= MIN_READS) & (on_y < expected / 10)
    has_y = (on_y >= MIN_READS) & (on_y > expected / 3) & (on_y > 10 * background)
    wrong = on_y[(lacks_y & (labels == "male")) | (has_y & (labels == "female"))]
    return wrong if len(wrong) or expected.median() >= MIN_READS else None
