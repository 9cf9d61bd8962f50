---
argument_specs:
  main:
    short_description: Runs BIND, with one view for the cluster and one for everyone else.
    options:
      osc_files:
        description: A directory that holds named.conf and zones/.
        type: str
        required: true
      osc_dns_forwarders:
        description: Resolvers for outside names; if none, those that the host booted with.
        type: list
        required: true
