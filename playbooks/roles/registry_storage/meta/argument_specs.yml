---
argument_specs:
  main:
    short_description: Makes the directory that holds the registry's images.
    options:
      osc_registry_dir:
        description: Its path.
        type: str
        required: true
      osc_registry_disk:
        description: The ID of the volume to mount there, if it has one.
        type: dict
        required: true
