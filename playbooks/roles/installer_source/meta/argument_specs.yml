---
argument_specs:
  main:
    short_description: Puts the release's pinned installer, and the Ansible that it needs, on the host.
    options:
      osc_installer:
        description: Its source (rpm or git), root and packages; for git also url, ref, commit and ansible.
        type: dict
        required: true
