# Save as .github/workflows/clusters.yml. The runner must be able to reach the cloud and the hosts.
name: clusters
on: [push, workflow_dispatch]
jobs:
  clusters:
    runs-on: ubuntu-24.04
    timeout-minutes: 130
    env:
      ARTIFACTS: ${{ github.workspace }}/artifacts
      OS_AUTH_TYPE: v3applicationcredential
      OS_AUTH_URL: ${{ vars.OS_AUTH_URL }}
      OS_APPLICATION_CREDENTIAL_ID: ${{ secrets.OS_APPLICATION_CREDENTIAL_ID }}
      OS_APPLICATION_CREDENTIAL_SECRET: ${{ secrets.OS_APPLICATION_CREDENTIAL_SECRET }}
      OSC_ALLOW_FROM: ${{ vars.OSC_ALLOW_FROM }}
      OSC_REPOS: ${{ vars.OSC_REPOS }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx install .
      # Ends before the job's own limit, which would give the trap only seconds.
      - run: timeout 110m examples/ci.sh
      - if: always()
        run: osc reap
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: clusters
          path: artifacts
