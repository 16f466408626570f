#!/bin/sh
# The report's tests need Chromium.
set -eu
. "$(dirname "$0")/apt.sh"

if command -v chromium >/dev/null; then
  exit 0
elif may_install && grep -q "^ID=debian" /etc/os-release; then
  install chromium fonts-dejavu-core
else
  echo "Put chromium on the PATH to run the browser tests."
fi
