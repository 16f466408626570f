"""Where the files that ship with circdem are, and where it caches downloads and images."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries these folders inside the package; a checkout has them beside it.
_SHIPPED = _PACKAGE.parent if (_PACKAGE.parent / "dem_images").is_dir() else _PACKAGE

BUNDLED_TOOLS = _SHIPPED / "dem_images"
BUNDLED_CONFIGS = _SHIPPED / "configs"
DEFAULT_CONFIG = BUNDLED_CONFIGS / "quick.yaml"
DEFAULT_OUTDIR = Path("circdem-output")


def cache_folder() -> Path:
    return Path(os.environ.get("CIRCDEM_CACHE") or platformdirs.user_cache_dir("circdem")).resolve()
