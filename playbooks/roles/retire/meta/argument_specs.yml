---
argument_specs:
  main:
    short_description: Evacuates nodes, and removes them from the cluster and the inventory.
    options:
      osc_leaving:
        description: Each node's name, and the arguments that evacuate it.
        type: list
        required: true
      osc_admin_command:
        description: The release's oadm.
        type: str
        required: true
      osc_delete_at_once:
        description: The flags with which oc deletes a pod without waiting for its node.
        type: str
        required: true
      osc_master_urls:
        description: The master's URLs, in the order in which to try them.
        type: list
        required: true
      osc_master_dir:
        description: The master's configuration directory.
        type: str
        required: true
