#!/bin/bash
# Builds and promotes a base image for each release, proves each with a cluster, and cleans up.
# It needs cloud credentials and a package source.
# To rehearse: osc sandbox exec -- examples/base-images.sh
set -euo pipefail
releases=(3.0 3.1)
prefix=proof-$$

each_release() {
    local release job jobs=() status=0
    for release in "${releases[@]}"; do
        "$1" "$release" &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job" || status=$?; done
    return "$status"
}

build_and_promote() {
    local output
    output=$(osc create-base-image -v="$1")
    osc manage-image --action=promote --image-name="${output##*- }" --ose-version="$1"
}

prove() {
    osc provision --name="$prefix-$1" --num-nodes=1 --ose-version="$1"
    osc verify "$prefix-$1" --s2i
}

trap 'osc delete --yes "${releases[@]/#/$prefix-}"' EXIT
each_release build_and_promote
each_release prove
osc manage-image --action=list
