---
argument_specs:
  main:
    short_description: Removes all that would tie an image to its builder, or let anyone into its servers.
    options:
      osc_subscription:
        description: Whether the builder was subscribed.
        type: dict
        required: true
      osc_proxy:
        description: The proxy's environment variables, if there is one.
        type: dict
        required: true
