"""Figures to publish. Each function takes a table and `ax`, and returns the axes; `save` writes them.

A function is imported when it is first used, because Matplotlib is slow to import.
"""

from importlib import import_module
from typing import Any

_EXPORTS = {
    "comparison": ["ranks", "similarity"],
    "counts": ["heatmap", "sample_counts"],
    "diagnostics": ["pvalue_histograms", "recall_by_change", "recall_steps", "signal_to_noise"],
    "fidelity": ["fidelity_distances", "fidelity_overlays"],
    "planning": ["power_curve"],
    "recall_bins": ["recall_by_bin"],
    "results": ["circle_against_host", "ma", "overlap", "volcano"],
    "samples": ["correlation_heatmap", "depth", "pca", "read_classes"],
    "scores": [
        "adjustment",
        "calibration",
        "cost",
        "definitions",
        "fdr_and_recall",
        "performance",
        "type_one_error",
    ],
    "sources": ["count_models", "source_abundance", "source_counts", "source_filters"],
    "style": ["COLUMN_INCHES", "WIDTH_INCHES", "figure_style", "save"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
