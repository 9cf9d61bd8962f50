---
argument_specs:
  main:
    short_description: Lets the installer on the master log in to every host.
    options:
      osc_installer_key:
        description: Where the master keeps its key.
        type: str
        required: true
