#!/bin/sh
# Installs what tests/containers needs: Podman and Slurm with apt, Apptainer from conda-forge.
# The tests start their own services, in temporary folders.
set -eu
. "$(dirname "$0")/apt.sh"
tools=$(cd "$(dirname "$0")/.." && pwd)/.venv/cluster-tools
PATH=$PATH:/usr/sbin:$tools/bin

packages=
for pair in podman:podman sbatch:slurm-client slurmctld:slurmctld slurmd:slurmd munged:munge; do
  command -v "${pair%:*}" >/dev/null || packages="$packages ${pair#*:}"
done
# An ordinary user cannot always read the Python that made .venv.
[ -x /usr/bin/python3 ] || packages="$packages python3"

if [ -n "$packages" ]; then
  if ! may_install; then
    echo "Install these, then run this again. On Debian or Ubuntu: sudo apt-get install$packages" >&2
    exit 1
  fi
  install $packages
fi

if ! command -v apptainer >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "Install Apptainer, or micromamba so that this script can fetch it, then run this again." >&2
    exit 1
  fi
  echo "Installing Apptainer into $tools."
  micromamba create --yes --quiet --prefix "$tools" --channel conda-forge apptainer
fi
