#!/bin/sh
# Installs the Debian packages of a file of "name upstream-version" lines. Any Debian revision of that
# version will do, because the archive drops superseded ones. Every R package must be pinned.
set -eu
export DEBIAN_FRONTEND=noninteractive
pins=$(sed -E 's/#.*//; /^[[:space:]]*$/d' "$1")
names=$(echo "$pins" | awk '{print $1}')

# Turns "name debian-version" lines into "name upstream-version debian-version".
with_upstream() {
  awk '{v = $2; sub(/^[0-9]+:/, "", v); sub(/-[^-]*$/, "", v); sub(/[+~.](dfsg|ds|repack).*$/, "", v); print $1, v, $2}'
}

apt-get update -qq -o APT::Update::Error-Mode=any
offered=$(apt-cache madison $names | awk '{print $1, $3}' | with_upstream)
wanted=$(echo "$pins" | while read -r name version; do
  if [ -z "$version" ]; then echo "$name"; continue; fi
  exact=$(echo "$offered" | awk -v n="$name" -v v="$version" '$1 == n && $2 "" == v "" {print $3; exit}')
  if [ -z "$exact" ]; then
    others=$(echo "$offered" | awk -v n="$name" '$1 == n {printf " %s", $2}')
    echo "$name is pinned to $version, but Debian offers:${others:- no version}" >&2
    exit 1
  fi
  echo "$name=$exact"
done)

plan=$(apt-get install --simulate --no-install-recommends $wanted)
unpinned=$(echo "$plan" | sed -nE 's/^Inst (r-[^ ]+) (\[[^]]*\] )?\(([^ ]+) .*/\1 \3/p' | with_upstream | sort |
  while read -r name version exact; do
    echo "$wanted" | grep -qxF "$name=$exact" || echo "$name $version"
  done)
if [ -n "$unpinned" ]; then
  printf 'These R packages are not pinned. Put these lines in packages.txt:\n%s\n' "$unpinned" >&2
  exit 1
fi

apt-get install -y -q --no-install-recommends -o Dpkg::Options::=--force-unsafe-io $wanted
apt-get clean
rm -rf /var/lib/apt/lists/*
