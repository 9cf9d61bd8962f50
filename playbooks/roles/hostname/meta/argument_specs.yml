---
argument_specs:
  main:
    short_description: Names the host, for good.
    options:
      osc_hostname:
        description: The host's full name.
        type: str
        required: true
