---
argument_specs:
  main:
    short_description: Updates every package.
    options:
      osc_excluded_packages:
        description: Patterns of the versions that are too new for the release.
        type: list
        required: true
