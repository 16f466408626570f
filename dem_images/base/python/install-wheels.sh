#!/bin/sh
# Installs the wheels that circdem downloaded for requirements.txt, and fails if one needs an unpinned package.
set -eu
pip install --quiet --no-index --no-deps --no-cache-dir "$1"/*.whl
pip check
rm -r "$1"
