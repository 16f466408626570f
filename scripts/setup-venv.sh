#!/bin/sh
# Creates .venv with the versions of constraints.txt.
set -eu
. "$(dirname "$0")/apt.sh"
python=$1

if ! "$python" -c 'import ensurepip' 2>/dev/null && may_install; then
  install python3 python3-venv
fi
if ! "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
  echo "circdem needs Python 3.11 or later with its venv module (python3-venv on Debian and Ubuntu)." >&2
  echo "To use another interpreter than $python: make PYTHON=python3.12" >&2
  exit 1
fi
echo "Installing circdem and its pinned dependencies into .venv."
"$python" -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
