#!/bin/bash
# A CI job: provisions two releases side by side, tests them, and leaves nothing in the cloud.
# It needs cloud credentials and a package source. Any arguments go to `osc provision`.
# To rehearse: osc sandbox exec -- examples/ci.sh
set -euo pipefail
export ARTIFACTS=${ARTIFACTS:-$PWD/artifacts}
export OSC_TTL=${OSC_TTL:-4h} # for `osc reap`, should the runner vanish before the trap has run
releases=(3.0 3.1)
prefix=ci-$RANDOM$RANDOM
clusters=("${releases[@]/#/$prefix-}")

clean_up() {
    local status=$? cluster
    trap '' INT TERM
    # shellcheck disable=SC2046
    kill $(jobs -p) 2>/dev/null || true
    wait
    for cluster in "${clusters[@]}"; do osc gather "$cluster" --timeout=1m || true; done
    # Twice, since the signal that ends the job may fall on the first.
    osc delete --yes "${clusters[@]}" || osc delete --yes "${clusters[@]}" || status=$?
    exit "$status"
}
trap clean_up EXIT
trap 'trap "" INT TERM; exit 130' INT
trap 'trap "" INT TERM; exit 143' TERM

# In the background, so that a signal reaches the trap at once.
await_jobs() {
    local job status=0
    for job in "${jobs[@]}"; do wait "$job" || status=$?; done
    jobs=()
    return "$status"
}

jobs=()
for release in "${releases[@]}"; do
    osc provision --name="$prefix-$release" --ose-version="$release" --timeout=90m "$@" &
    jobs+=($!)
done
await_jobs

# Your own tests go here: `osc credentials ID --kubeconfig=FILE` lets them use `oc`.
for cluster in "${clusters[@]}"; do
    osc verify "$cluster" --s2i &
    jobs+=($!)
done
await_jobs
