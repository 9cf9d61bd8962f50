---
argument_specs:
  main:
    short_description: Points the host at the cluster's name server, for good.
    options:
      osc_domain:
        description: The cluster's zone.
        type: str
        required: true
      osc_name_server:
        description: The name server's private address.
        type: str
        required: true
      osc_hostname:
        description: The host's full name.
        type: str
        required: true
      osc_private_ip:
        description: What that name must resolve to.
        type: str
        required: true
      osc_network_manager:
        description: Whether the release needs NetworkManager, or needs it off.
        type: bool
        required: true
