---
argument_specs:
  main:
    short_description: Starts the installer, detached. osc follows its log.
    options:
      osc_files:
        description: A directory that holds inventory and known_hosts.
        type: str
        required: true
      osc_installer:
        description: Where the installer and its Ansible are.
        type: dict
        required: true
      osc_installer_inputs:
        description: A digest of what this run is given, by which a later osc knows it.
        type: str
        required: true
      osc_install_playbooks:
        description: The playbooks to run in turn, under the installer's root.
        type: list
        required: true
      osc_scale_up_playbooks:
        description: If any of these is there, the first is run instead.
        type: list
        required: true
      osc_uses_sudo:
        description: Whether the installer logs in to any host as another user than root.
        type: bool
        required: true
