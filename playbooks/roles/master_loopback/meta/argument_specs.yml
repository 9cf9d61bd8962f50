---
argument_specs:
  main:
    short_description: Makes the first of three masters dial itself, and not the load balancer.
    options:
      osc_loopback:
        description: The API's unit, its kubeconfig, and the names of the balancer and the master.
        type: dict
        required: true
