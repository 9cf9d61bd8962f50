---
argument_specs:
  main:
    short_description: Loads the image streams and templates that the installer did not, and moves the streams to the user's registry.
    options:
      osc_registry:
        description: The host that the streams' images are on.
        type: str
        required: true
      osc_release_registry:
        description: The release's own registry. With that one, the streams stay as they are.
        type: str
        required: true
      osc_system:
        description: The system whose streams the installer loads.
        type: str
        choices: [RHEL, CentOS]
        required: true
      osc_adds_hosted:
        description: Whether the installer may have left some of the examples out.
        type: bool
        required: true
      osc_master_dir:
        description: The master's configuration directory.
        type: str
        required: true
