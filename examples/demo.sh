#!/bin/sh
# Provisions, verifies and deletes a 3.1 cluster, in a sandbox of its own.
set -eu
state=$(mktemp -d)
trap 'osc sandbox down --state-dir="$state"; rm -rf "$state"' EXIT
trap 'exit 130' INT TERM
exports=$(osc sandbox env --state-dir="$state")
eval "$exports"

osc provision --name=demo --ose-version=3.1
osc verify demo --s2i
osc delete demo --yes
