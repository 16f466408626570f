"""Luigi tasks. ``luigi --module tasks RunBenchmark`` runs the benchmark."""

from tasks.benchmark import RunBenchmark
from tasks.luigi_setup import apply_defaults

__all__ = ["RunBenchmark"]

apply_defaults()
