"""Reading a formula over the columns of a sample sheet, without ever running the user's text."""

import re
from collections.abc import Callable, Iterable
from itertools import combinations

from circdem.core.model import Term
from circdem.errors import InputError
from circdem.inputs.cells import quoted

# Each doubles the number of terms.
MAX_CROSSINGS = 6
_OPERATOR = r"[-+*:()]"


def parse_terms(text: str, columns: Iterable[str], resolve: Callable[[str], str]) -> list[Term]:
    """Return the terms of a formula such as ``~ subject + sex * condition``, main effects first.

    formulaic evaluates Python, so it sees only operators and a made-up name for each column. A column may be
    written as it is, whatever its characters, or between backticks. `resolve` gives the column for a name,
    or raises `InputError`. The intercept is always fitted: ``~ 0 + condition`` is the same model with it.
    """
    import formulaic
    from formulaic.errors import FormulaicError

    known = "|".join(re.escape(name) for name in sorted(filter(None, columns), key=len, reverse=True))
    name = rf"`(?P<quoted>[^`]+)`|(?P<known>{known})(?=\s*(?:{_OPERATOR}|$))"
    token = rf"{name}|(?P<syntax>{_OPERATOR}|[01](?![\w.]))|(?P<other>[^-+*:()\s][^-+*:()]*)"
    variables: dict[str, str] = {}
    parts = []
    for found in re.finditer(token, text.strip().removeprefix("~")):
        if found["syntax"]:
            parts.append(found["syntax"])
        else:
            column = resolve((found["quoted"] or found[0]).strip())
            parts.append(variables.setdefault(column, f"v{len(variables)}"))
    if parts.count("*") > MAX_CROSSINGS:
        raise InputError(f"The formula {quoted(text)} has more than {MAX_CROSSINGS} '*', too many to fit.")
    column_of = {made_up: column for column, made_up in variables.items()}
    try:
        formula = formulaic.Formula(" ".join(parts))
        terms = [tuple(column_of[factor.expr] for factor in term.factors) for term in formula if term.degree]
    except (FormulaicError, KeyError):
        terms = []
    if not terms:
        raise InputError(
            f"Cannot read the formula {quoted(text)}. Join columns of the sample sheet with +, * and :, "
            'as in "~ subject + condition".'
        )
    return terms


def with_lower_terms(term: Term) -> list[Term]:
    """Return a term with all that it contains: ``a``, ``b`` and ``a:b`` for ``a:b``."""
    return [part for size in range(1, len(term) + 1) for part in combinations(term, size)]
