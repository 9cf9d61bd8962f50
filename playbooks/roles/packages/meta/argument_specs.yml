---
argument_specs:
  main:
    short_description: Installs packages, and asks the repos nothing if all are there.
    options:
      packages_wanted:
        description: Names, each with or without a version.
        type: list
        required: true
