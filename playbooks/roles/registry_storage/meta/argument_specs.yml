---
argument_specs:
  main:
    short_description: Makes the directory that holds the registry's images.
    options:
      osc_registry_dir:
        description: Its path.
        type: str
        required: true
