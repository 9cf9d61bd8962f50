---
argument_specs:
  main:
    short_description: Copies the user's own files, each given as its name under copies/, its path and its mode.
    options:
      osc_files:
        description: A directory that holds copies/.
        type: str
        required: true
      osc_master_files:
        description: Those that this host gets as a master.
        type: list
        required: true
      osc_node_files:
        description: As a node.
        type: list
        required: true
      osc_etcd_files:
        description: As an etcd member.
        type: list
        required: true
