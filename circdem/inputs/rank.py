"""Refusing a design that cannot be fitted, with the column that is to blame."""

from dataclasses import replace

from circdem.core.design import Design
from circdem.core.model import Model, Term, has_full_rank, is_factor
from circdem.errors import InputError
from circdem.inputs.cells import listed, quoted


def check_rank(design: Design) -> None:
    """Raise `InputError` unless the model matrix has full rank and leaves a residual degree of freedom.

    Terms are added one by one, the groups first, so that the message names the first that does not fit.
    """
    samples = design.neutral_samples

    def fits(terms: list[Term], spare: int = 0) -> bool:
        neutral = tuple(tuple(design.neutral_names[name] for name in term) for term in terms)
        matrix = Model(neutral).matrix(samples)
        return has_full_rank(matrix) and matrix.shape[1] + spare <= len(matrix)

    ordered = sorted(design.terms, key=lambda term: (len(term), term != ("condition",)))
    for position, term in enumerate(ordered):
        name, earlier = quoted(":".join(term)), ordered[:position]
        problem = f"The design is not of full rank: the column {name}"
        without = replace(design, terms=tuple(other for other in design.terms if not {*term} <= {*other}))
        way_out = f' To leave it out, give --design "{without.formula}".' if without.terms else ""
        column = design.variables[term[0]]
        if column.nunique() == 1:
            raise InputError(f"{problem} has the same value for every sample.{way_out}")
        if is_factor(column) and column.is_unique:
            raise InputError(f"{problem} has a different label for every sample.{way_out}")
        if fits([*earlier, term], spare=1):
            continue
        if fits([*earlier, term]):
            raise InputError(
                f"With {name}, the design has as many coefficients as samples ({len(samples)}), which leaves "
                f"no residual degrees of freedom.{way_out}"
            )
        if len(term) > 1:
            raise InputError(
                f"The interaction {name} cannot be fitted: some of its combinations have no sample, or the "
                f"other terms already account for it.{way_out}"
            )
        if earlier[:1] == [("condition",)] and not fits([("condition",), term]):
            hint = _comparisons_within_subjects(design) if term == ("subject",) else ""
            raise InputError(
                f"{problem} is confounded with the groups, so their effects cannot be told apart.{hint}"
            )
        others = listed([other[0] for other in earlier])
        raise InputError(f"{problem} repeats what {others} already say.{way_out}")


def _comparisons_within_subjects(design: Design) -> str:
    """Return the options under which groups of different subjects can be tested."""
    linked: list[set[str]] = []
    for groups in design.variables.groupby("subject", observed=True)["condition"].unique():
        joined = [others for others in linked if others & set(groups)]
        linked = [others for others in linked if others not in joined] + [set(groups).union(*joined)]
    sets = [[group for group in design.groups if group in groups] for groups in linked]
    paired = sorted((groups for groups in sets if len(groups) > 1), key=len, reverse=True)
    if not paired:
        return (
            " No subject is in two groups. To add up each subject's samples, give --sum-replicates and a "
            "--design with only the variables that differ between subjects."
        )
    other = next(groups[0] for groups in sets if groups is not paired[0])
    return (
        f" Test the groups that share subjects with --compare {','.join(paired[0])}, and groups of different "
        f"subjects two at a time, as in --compare {paired[0][0]},{other}."
    )
