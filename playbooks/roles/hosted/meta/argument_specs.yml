---
argument_specs:
  main:
    short_description: Creates the registry and the router, and leaves existing ones alone.
    options:
      osc_master_dir:
        description: The master's configuration directory.
        type: str
        required: true
      osc_apps_domain:
        description: The routes' domain.
        type: str
        required: true
      osc_image_format:
        description: The platform's images, with their placeholders.
        type: str
        required: true
      osc_registry_ip:
        description: The registry's address on the service network.
        type: str
        required: true
      osc_router_port:
        description: The host port for the router's plain HTTP.
        type: int
        required: true
      osc_registry_dir:
        description: The registry's directory on the infra node.
        type: str
        required: true
