---
argument_specs:
  main:
    short_description: Lets the installer on the master log in to every host.
    options:
      osc_ssh_user:
        description: Whom the installer logs in as on this host.
        type: str
        required: true
      osc_installer_key:
        description: Where the master keeps its key.
        type: str
        required: true
