---
argument_specs:
  main:
    short_description: Loads any image streams and templates that the installer left on the master but did not load.
    options:
      osc_registry:
        description: The host that the streams' images are on.
        type: str
        required: true
      osc_master_dir:
        description: The master's configuration directory.
        type: str
        required: true
