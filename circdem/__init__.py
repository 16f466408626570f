"""Benchmark, choose and run differential-expression methods for circular RNA counts."""
