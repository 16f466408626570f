"""Samples that do not fit their labels: outliers, and likely swaps of group or subject.

Each function returns the positions of such samples. A label is a whole number, or -1 where there is none.
"""

from itertools import combinations

import numpy as np

MIN_GROUP_SIZE = 3
# How many robust standard deviations below its group an outlier lies.
MIN_DEVIATIONS = 4.0
# How many standard deviations two groups must lie apart before a sample can be said to belong to one.
MIN_SEPARATION = 3.0
MIN_LIKELIHOOD_RATIO = 20
# An outlier's Fisher z is below this share of its group's.
OUTLIER_SHARE = 0.75


def robust_sd(residuals: np.ndarray) -> float:
    """Return 1.4826 times the median absolute residual, which estimates a normal standard deviation."""
    return float(1.4826 * np.median(np.abs(residuals)))


def row_medians(matrix: np.ndarray) -> np.ndarray:
    """Return each row's median without its NaNs, and NaN where nothing else is left."""
    medians = np.full(len(matrix), np.nan)
    known = ~np.isnan(matrix).all(axis=1)
    medians[known] = np.nanmedian(matrix[known], axis=1)
    return medians


def large_groups(groups: np.ndarray) -> list[int]:
    return np.flatnonzero(np.bincount(groups[groups >= 0]) >= MIN_GROUP_SIZE).tolist()


def outliers(median_correlations: np.ndarray, attainable: np.ndarray, groups: np.ndarray) -> list[int]:
    """Return the samples whose median correlation is far below that of their group.

    A shallow sample correlates less through counting noise alone. So its correlation is first multiplied
    by the median of `attainable` over its own. A group too small to have a median is compared with the
    least correlated of the others, since it may be another tissue.
    """
    allowance = np.maximum(np.median(attainable) / np.maximum(attainable, 0.01), 1) if attainable.any() else 1
    observed, allowed = (
        np.arctanh(np.clip(median_correlations * factor, -0.999, 0.999)) for factor in (1, allowance)
    )
    medians = {group: np.median(observed[groups == group]) for group in large_groups(groups)}
    fallback = min(medians.values(), default=np.median(observed))
    typical = np.array([medians.get(group, fallback) for group in groups])
    far = typical - allowed > MIN_DEVIATIONS * robust_sd(observed - typical)
    return np.flatnonzero(far & (allowed < OUTLIER_SHARE * typical)).tolist()


def group_swaps(
    similarity: np.ndarray, groups: np.ndarray, subjects: np.ndarray, noise: float
) -> dict[int, int]:
    """Return the samples that lie with another group, each with the group that it is most similar to.

    A swap has two sides. So where a sample of A is found to lie with B, and none of B with A, B's best
    candidate is returned too. It must be nearest to A, and either be of the same subject or lie within the
    range of A's samples. Samples of one subject resemble each other in any group, so they are not compared.
    """
    related = ((subjects[:, None] == subjects) & (subjects >= 0)) | np.eye(len(groups), dtype=bool)
    similarity = np.where(related, np.nan, similarity)
    labels = large_groups(groups)
    if len(labels) < 2:
        return {}

    def compare(references: list[np.ndarray]) -> tuple[dict[int, np.ndarray], np.ndarray]:
        medians = [row_medians(similarity[:, columns]) for columns in references]
        best = np.nan_to_num(medians, nan=-np.inf).argmax(axis=0)
        return dict(zip(labels, medians, strict=True)), np.array(labels)[best]

    members = [groups == group for group in labels]
    fits = compare(members)[1] == groups
    # In a small group, one foreign sample would shift every median.
    to_group, nearest = compare([rows & fits if (rows & ~fits).sum() == 1 else rows for rows in members])
    found = {
        row: int(nearest[row])
        for first, second in combinations(labels, 2)
        for row in _misplaced(to_group[second] - to_group[first], groups == first, groups == second, noise)
    }
    moves = {(int(groups[row]), group) for row, group in found.items()}
    for own, other in moves - {move[::-1] for move in moves}:
        scores = to_group[own] - to_group[other]
        lowest = scores[(groups == own) & (scores > 0)].min(initial=np.inf)
        plausible = (scores > lowest) | related[list(found)].any(axis=0)
        candidates = np.flatnonzero((groups == other) & (nearest == own) & plausible)
        if len(candidates):
            found[int(candidates[np.argmax(scores[candidates])])] = own
    return found


def _misplaced(scores: np.ndarray, in_a: np.ndarray, in_b: np.ndarray, noise: float) -> list[int]:
    """Return the samples whose score has the other group's sign, and is 20 times likelier in that group.

    A score is the median similarity to group B less that to A. Scores are taken to be normal around each
    group's median, with one standard deviation of at least `noise`. The medians must be three of these apart.
    """
    in_a, in_b = in_a & ~np.isnan(scores), in_b & ~np.isnan(scores)
    if min(in_a.sum(), in_b.sum()) < MIN_GROUP_SIZE:
        return []
    centres = np.array([np.median(scores[in_a]), np.median(scores[in_b])])
    # From the nearer centre, so that a swap does not hide itself by widening its group.
    offsets = np.abs(scores[in_a | in_b, None] - centres).min(axis=1)
    spread = max(np.sqrt((offsets**2).sum() / (len(offsets) - 2)), noise)
    gap = centres[1] - centres[0]
    if gap < MIN_SEPARATION * spread:
        return []
    towards_other = in_a.astype(int) - in_b
    log_ratios = towards_other * gap * (scores - centres.mean()) / spread**2
    return np.flatnonzero((log_ratios > np.log(MIN_LIKELIHOOD_RATIO)) & (towards_other * scores > 0)).tolist()


def subject_swaps(similarity: np.ndarray, subjects: np.ndarray, noise: float) -> dict[int, int] | None:
    """Return the samples that match another subject and not their own, each with its closest sample there.

    Two samples match if their similarity is nearer to the typical one within subjects than to that between
    them. The result is None if those two are too close for subjects to be told apart.
    """
    others = ~np.eye(len(subjects), dtype=bool) & (subjects >= 0) & (subjects >= 0)[:, None]
    same = subjects[:, None] == subjects
    own, foreign = others & same, others & ~same
    if not own.any() or not foreign.any():
        return None
    # One swap spoils two subjects, which in a small study is half of them.
    within, between = np.quantile(similarity[own], 0.75), np.median(similarity[foreign])
    if within - between < 2 * MIN_SEPARATION * max(robust_sd(similarity[foreign] - between), noise):
        return None
    matches = similarity > (within + between) / 2
    strays = own.any(axis=1) & ~(matches & own).any(axis=1) & (matches & foreign).any(axis=1)
    closest = np.where(foreign, similarity, -np.inf).argmax(axis=1)
    return {row: int(closest[row]) for row in np.flatnonzero(strays).tolist()}
