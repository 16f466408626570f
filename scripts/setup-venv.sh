#!/bin/sh
# Creates .venv with the versions of constraints.txt.
set -eu
. "$(dirname "$0")/apt.sh"
python=$1

if ! "$python" -c 'import ensurepip' 2>/dev/null && may_install; then
  install python3 python3-venv
fi

is_suitable() {
  "$1" -c 'import ensurepip, sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null
}
for candidate in "$python" python3.13 python3.12 python3.11; do
  if is_suitable "$candidate"; then
    python=$candidate
    break
  fi
done
if ! is_suitable "$python"; then
  echo "circdem needs Python 3.11, 3.12 or 3.13 with its venv module (python3-venv on Debian and Ubuntu)." >&2
  echo "To use another interpreter than $python: make PYTHON=/path/to/python3.12" >&2
  exit 1
fi
echo "Installing circdem and its pinned dependencies into .venv, with $python."
"$python" -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable '.[dev]'
