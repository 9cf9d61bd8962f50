---
argument_specs:
  main:
    short_description: Installs what the installer expects, and turns off what gets in its way.
    options:
      osc_packages:
        description: The release's packages.
        type: list
        required: true
      osc_excluded_packages:
        description: Patterns of packages that yum must never install.
        type: list
        required: true
      osc_network_manager:
        description: Whether the release needs NetworkManager, or needs it off.
        type: bool
        required: true
