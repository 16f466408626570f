"""The hypotheses that ``--contrast`` and ``--test`` name, and the default ones."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from circdem.core.design import Hypothesis
from circdem.core.model import Term, is_factor
from circdem.errors import InputError
from circdem.inputs.cells import composed, listed, quoted

# An output folder has these already.
_TAKEN_NAMES = ("figures", "tables", "earlier", "circdem-store")
_VERSUS = re.compile(r"\s+(?:vs\.?|v|versus)\s+|_vs_", re.IGNORECASE)
MAX_NAME_LENGTH = 60


def read_hypotheses(
    variables: pd.DataFrame, terms: Sequence[Term], contrasts: Sequence[str], tested: Sequence[Term]
) -> tuple[Hypothesis, ...]:
    """Return the named hypotheses, or else each group against the reference and any difference among them."""
    groups = list(variables["condition"].cat.categories)
    if ("condition",) not in terms and (contrasts or not tested):
        raise InputError("The design has no 'condition'. Add it, or name the term to test with --test.")
    found = [_contrast("condition", *_two_groups(text, groups)) for text in contrasts]
    found += [_test_of(term, variables, terms) for term in tested]
    if not found:
        found = [_contrast("condition", groups[0], group) for group in groups[1:]]
        found += [_test_of(("condition",), variables, terms)] if len(groups) > 2 else []
    return _with_folder_names(list(dict.fromkeys(found)))


def _contrast(variable: str, below: str, above: str) -> Hypothesis:
    name = f"{above}_vs_{below}" if variable == "condition" else variable
    return Hypothesis(name, "contrast", (variable,), (below, above))


def _two_groups(text: str, groups: list[str]) -> tuple[str, str]:
    """Return the denominator and the numerator of ``day7 vs day1``."""
    by_name = {group.casefold(): group for group in groups} | {group: group for group in groups}
    for middle in _VERSUS.finditer(text):
        names = (composed(part.strip()) for part in (text[middle.end() :], text[: middle.start()]))
        below, above = (by_name.get(name) or by_name.get(name.casefold()) for name in names)
        if below and above and below != above:
            return below, above
    raise InputError(
        f"The contrast {quoted(text)} does not name two different groups. The groups are {listed(groups)}; "
        f'write it like "{groups[-1]} vs {groups[0]}".'
    )


def _test_of(term: Term, variables: pd.DataFrame, terms: Sequence[Term]) -> Hypothesis:
    if len(term) > 1:
        for larger in (other for other in terms if set(term) < set(other)):
            raise InputError(
                f"{quoted(':'.join(term))} is part of {quoted(':'.join(larger))}, so it has no test of its "
                "own. Test the larger term, or leave that out of the design."
            )
        return Hypothesis("_by_".join(term), "interaction", term)
    column = variables[term[0]]
    if not is_factor(column):
        return Hypothesis(term[0], "slope", term)
    levels = list(column.cat.categories)
    return _contrast(term[0], *levels) if len(levels) == 2 else Hypothesis(term[0], "any_difference", term)


def _with_folder_names(hypotheses: list[Hypothesis]) -> tuple[Hypothesis, ...]:
    taken, renamed = set(_TAKEN_NAMES), []
    for hypothesis in hypotheses:
        name = stem = re.sub(r"[^\w+-]+", "_", hypothesis.name).lstrip("+-")[:MAX_NAME_LENGTH] or "test"
        number = 1
        while name.casefold() in taken:
            name = f"{stem}_{(number := number + 1)}"
        taken.add(name.casefold())
        renamed.append(replace(hypothesis, name=name))
    return tuple(renamed)
