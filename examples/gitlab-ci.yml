# Add to .gitlab-ci.yml. Set the OS_* credentials, OSC_ALLOW_FROM and OSC_REPOS as CI/CD variables.
clusters:
  image: $CI_REGISTRY_IMAGE/osc # built from the Containerfile
  timeout: 130m
  variables:
    ARTIFACTS: $CI_PROJECT_DIR/artifacts
  script:
    # Ends before the job's own limit, which would give the trap no time.
    - timeout 110m examples/ci.sh
  after_script:
    - osc reap
  artifacts:
    when: always
    paths: [artifacts]
    reports:
      junit: artifacts/*/junit_*.xml
