# Sourced by the set-up scripts, which install packages only as root on Debian or Ubuntu.

may_install() {
  [ "$(id -u)" = 0 ] && [ -f /etc/debian_version ]
}

install() {
  echo "Installing $* with apt."
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}
