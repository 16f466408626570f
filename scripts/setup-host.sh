#!/bin/sh
# The tests of the host runtime need ps, and an R with edgeR.
set -eu
. "$(dirname "$0")/apt.sh"

if command -v ps >/dev/null &&
  Rscript -e 'for (name in c("edgeR", "statmod", "data.table", "jsonlite")) find.package(name)' 2>/dev/null; then
  exit 0
elif may_install; then
  install procps r-base-core r-bioc-edger r-cran-statmod r-cran-data.table r-cran-jsonlite
else
  echo "Install R with edgeR, statmod, data.table and jsonlite to test R methods without containers."
fi
