---
argument_specs:
  main:
    short_description: Puts the release's pinned installer, and the Ansible that it needs, on the host.
    options:
      osc_installer:
        description: Its source (rpm, git or archive), root and packages, and what that source needs.
        type: dict
        required: true
