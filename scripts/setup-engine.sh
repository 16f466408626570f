#!/bin/sh
# Fails unless a container engine answers. Installs and starts one only as root on Debian or Ubuntu.
set -eu
. "$(dirname "$0")/apt.sh"
python=${1:-.venv/bin/python}
log=/var/log/circdem-dockerd.log

engine_answers() {
  "$python" -c 'import containers; containers.find_launcher()' 2>/dev/null
}

wait_for_engine() {
  for _ in $(seq "$1"); do
    engine_answers && return
    sleep 1
  done
  return 1
}

start_engine() {
  if [ -d /run/systemd/system ] && systemctl start docker; then
    echo "Started the docker service."
  else
    echo "Starting dockerd on its default socket; it logs to $log."
    # Methods need no network, so the host's firewall and routes are left alone.
    setsid dockerd --bridge=none --iptables=false --ip-forward=false --ip-masq=false >"$log" 2>&1 </dev/null &
  fi
  wait_for_engine 60 || { echo "Docker did not start. See $log or 'journalctl -u docker'." >&2; exit 1; }
}

if ! engine_answers; then
  if [ -n "${DOCKER_HOST:-}" ]; then
    echo "No engine answers at DOCKER_HOST=$DOCKER_HOST. Start it, or unset the variable." >&2
    exit 1
  fi
  if ! may_install; then
    cat >&2 <<'TEXT'
No container engine answers. Most methods are written in R, and run in containers. To get an engine:
  Debian, Ubuntu   sudo apt-get install docker.io && sudo usermod -aG docker "$USER"   (then log in again)
  Fedora, RHEL     sudo dnf install podman && systemctl --user enable --now podman.socket
  macOS, Windows   Docker Desktop, colima or Podman (on Windows, run circdem inside WSL 2)
  A cluster        load Apptainer, and see docs/guide/clusters.md
TEXT
    exit 1
  fi
  echo "No container engine answers."
  command -v dockerd >/dev/null || install docker.io iptables
  start_engine
fi

# Makes the Debian base image where no image registry can be reached.
if may_install && ! command -v mmdebstrap >/dev/null; then
  install mmdebstrap debian-archive-keyring
fi
