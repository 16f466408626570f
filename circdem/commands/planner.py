"""Choosing methods that suit a design and can run here, and making their jobs."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import pandas as pd

from circdem.commands.experiment import MIN_FEATURES_TO_NORMALISE, Experiment
from circdem.core.design import Hypothesis, Measure
from circdem.core.model import Model, has_full_rank, levels_of
from circdem.core.names import joined
from circdem.errors import InputError, MachineryError
from circdem.execution.running import host_launcher
from circdem.execution.settings import Execution
from circdem.methods.catalogue import SETS, Catalogue, Method, load_catalogue
from circdem.methods.image_lock import ImageLock, read_image_lock
from circdem.methods.recipes import recipe_of
from circdem.simulators.scenario import SimulatedMatrix
from circdem.store.jobs import Job, RealMatrix, Trial
from containers import Launcher, find_launcher

_INPUTS_IN_WORDS = {
    "library_size": "a library_size for every sample in the sample sheet",
    "linear": "linear counts",
    "genes": "gene counts (--genes), which are not simulated",
}
_KINDS_IN_WORDS = {
    "contrast": "a contrast",
    "any_difference": "for any difference among several levels",
    "slope": "a slope",
    "interaction": "an interaction",
}


def named_in(names: Iterable[str]) -> set[str]:
    """Return the ids that the user gave, as opposed to sets."""
    return {name.strip().lower() for name in names} - set(SETS)


def _size_columns(method: Method, uses_library_sizes: bool) -> list[str]:
    return ["library_size"] * (uses_library_sizes or method.needs_library_sizes)


def missing_inputs(method: Method, matrix: RealMatrix | SimulatedMatrix, uses_library_sizes: bool) -> str:
    """Return in words what the method needs and the matrix lacks; empty if nothing."""
    needed = [*_size_columns(method, uses_library_sizes), *method.layers]
    return " and ".join(_INPUTS_IN_WORDS[name] for name in needed if name not in matrix.available)


def design_obstacle(
    method: Method, model: Model, samples: pd.DataFrame, uses_library_sizes: bool
) -> str | None:
    """Return what the method cannot do that this model needs, as words that follow its id."""
    if uses_library_sizes and "library_sizes" not in method.supports:
        return "cannot use --library-sizes"
    if method.groups_only and model.variables != ("condition",):
        return "cannot use a design with anything but the groups"
    if "contrasts" in method.supports:
        return None if model.kind in method.tests else f"cannot test {_KINDS_IN_WORDS[model.kind]}"
    if not (model.is_additive and model.kind == "contrast" and model.tested == ("condition",)):
        return "can only compare two groups, in a design without interactions"
    view = model.two_group_view(samples)
    for name in (name for name in model.variables if name in view and name != "condition"):
        if name == "subject" and "paired" not in method.supports:
            return "cannot use --paired, or a design with subjects"
        if name != "subject" and "covariates" not in method.supports:
            return "cannot use --covariates, or a design with batches or other variables"
    matrix = Model(tuple(term for term in model.terms if term[0] in view)).matrix(view)
    if not has_full_rank(matrix) or len(matrix) <= matrix.shape[1]:
        return "sees two groups at a time, and the design cannot be fitted to those alone"
    return None


@dataclass(eq=False)
class Planner:
    """Knows the catalogue and where each method would run. `notes` collects what was left out, and why.

    With `assume_engine`, as for a dry run, no container engine is contacted.
    """

    execution: Execution
    assume_engine: bool = False
    notes: list[str] = field(default_factory=list)
    uses_engine: bool = False

    @cached_property
    def catalogue(self) -> Catalogue:
        return load_catalogue(self.execution.tools)

    @cached_property
    def _lock(self) -> ImageLock | None:
        if self.execution.images_lock and self.execution.runtime == "host":
            raise InputError("An image lock pins containers, so it cannot be used with --runtime host.")
        return read_image_lock(self.execution.images_lock) if self.execution.images_lock else None

    @cached_property
    def _engine_or_problem(self) -> Launcher | MachineryError:
        try:
            return find_launcher(self.execution.runtime)
        except MachineryError as problem:
            return problem

    @property
    def engine(self) -> Launcher | None:
        """The container engine, if a chosen method needs one."""
        found = self._engine_or_problem if self.uses_engine and not self.assume_engine else None
        return found if isinstance(found, Launcher) else None

    def _may_use_host(self, method: Method) -> bool:
        """Our own Python methods need nothing that circdem has not installed."""
        tool = self.catalogue.tool_of(method)
        is_bundled_python = tool.is_bundled and tool.declaration.base == "python"
        is_ours = is_bundled_python and method.implementation == "original"
        runtime = self.execution.runtime
        return runtime == "host" or (runtime == "auto" and is_ours and not self._lock)

    def unavailable(self, method: Method) -> str | None:
        """Return why the method cannot run on this machine, and how to get it."""
        if self._may_use_host(method):
            steps = [method, *([self.catalogue[method.weights]] if method.weights else [])]
            obstacles = (host_launcher().obstacle(recipe_of(self.catalogue.tool_of(step))) for step in steps)
            return next(filter(None, obstacles), None)
        if self.assume_engine or isinstance(self._engine_or_problem, Launcher):
            return None
        return (
            f"{self._engine_or_problem}\nWithout containers, --runtime host uses the packages of your own R."
        )

    def admit(self, methods: Sequence[Method], required: Collection[str]) -> list[Method]:
        """Return the methods that can run here. One that cannot is an error if `required`, and else noted.

        Call it with all of a run's methods before making jobs: they decide together whether an engine is
        used.
        """
        reasons = {method.id: reason for method in methods if (reason := self.unavailable(method))}
        admitted = [method for method in methods if method.id not in reasons]
        for name in (name for name in reasons if name in required or not admitted):
            raise MachineryError(f"{name} cannot run here. {reasons[name]}")
        for reason in dict.fromkeys(reasons.values()):
            names = ", ".join(name for name in reasons if reasons[name] == reason)
            self.notes.append(f"Could not run {names}. {' '.join(reason.split())}")
        self.uses_engine |= not all(map(self._may_use_host, admitted))
        return admitted

    def select(
        self, names: Sequence[str], measure: Measure, obstacle: Callable[[Method], str | None]
    ) -> list[Method]:
        """Return the methods of `names` that have no obstacle. A named one that has is refused."""
        named, chosen = named_in(names), []
        for method in self.catalogue.select(names, measure):
            if method.measure != measure:
                raise InputError(
                    f"{method.id} tests {method.measure}, so it needs --measure {method.measure}."
                )
            if not (problem := obstacle(method)):
                chosen.append(method)
            elif method.id in named:
                others = sorted(
                    self.catalogue.select(["default"], measure), key=lambda other: not other.standard
                )
                able = joined([other.id for other in others if not (other.is_baseline or obstacle(other))], 8)
                raise InputError(f"{method.id} {problem}." + (f" These can: {able}." if able else ""))
        if not chosen:
            raise InputError("Name at least one method that suits the design. 'circdem methods' lists them.")
        return chosen

    def obstacle(self, method: Method, experiment: Experiment, hypothesis: Hypothesis) -> str | None:
        """Return why the method cannot test this hypothesis, as words that follow its id."""
        design = experiment.design
        if method.needs_library_sizes and experiment.library_size_problem:
            return f"needs library sizes. {experiment.library_size_problem.rstrip('.')}"
        by_itself = not (design.uses_library_sizes or method.needs_library_sizes or method.layers)
        if by_itself and len(experiment.counts) < MIN_FEATURES_TO_NORMALISE:
            raise InputError(
                f"Only {len(experiment.counts)} of the features pass the filter, too few to normalise by: "
                "each would hide its own change. Give the whole matrix, or library sizes with "
                "--library-sizes."
            )
        model, rest = design.model(hypothesis), (design.neutral_samples, design.uses_library_sizes)
        found, groups_alone = design_obstacle(method, model, *rest), replace(model, terms=Model().terms)
        if (
            found
            and model.tested == groups_alone.variables
            and not design_obstacle(method, groups_alone, *rest)
        ):
            return f'{found} ({design.formula}). To ignore them knowingly, give --design "~ condition"'
        return found

    def job(
        self, method: Method, matrix: RealMatrix | SimulatedMatrix, model: Model, uses_library_sizes: bool
    ) -> Job:
        tool = self.catalogue.tool_of(method)
        sizes = _size_columns(method, uses_library_sizes)
        # A weights step sees the same samples, but no design.
        groups_alone = replace(Model(), levels=model.levels)
        if self._may_use_host(method) and not self.uses_engine:
            environment = host_launcher().image_id(recipe_of(tool))
        else:
            environment = self._lock.pinned_id(recipe_of(tool)) if self._lock else None
        return Job(
            method,
            tool,
            matrix.key,
            matrix.shape,
            matrix.method_seed,
            columns=(*sizes, *levels_of(set(model.variables) - {"condition"})),
            weights=self.job(self.catalogue[method.weights], matrix, groups_alone, False)
            if method.weights
            else None,
            environment=environment,
            model=model,
            lacking=missing_inputs(method, matrix, uses_library_sizes),
        )

    def trial(
        self, methods: Iterable[Method], matrix: SimulatedMatrix, uses_library_sizes: bool = False
    ) -> Trial:
        model = matrix.scenario.model
        return Trial(matrix, tuple(self.job(method, matrix, model, uses_library_sizes) for method in methods))

    def versions(self, job: Job) -> dict[str, str]:
        """Return the versions of the language and the packages that the job runs with."""
        return host_launcher().versions(job.recipe) if job.on_host else job.recipe.pinned_versions
