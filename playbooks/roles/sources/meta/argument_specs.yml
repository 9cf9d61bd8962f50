---
argument_specs:
  main:
    short_description: Gives yum its repos, and probes every source.
    options:
      osc_sources:
        description: The packages, container images, checkout and archive that the host will ask for.
        type: dict
        required: true
      osc_repos:
        description: The user's own repos, each with its url and its proxy.
        type: list
        required: true
      osc_repo_keys:
        description: URLs of keys that sign them.
        type: list
        required: true
      osc_system_keys:
        description: Paths of the keys that a system may have of its own.
        type: list
        required: true
      osc_subscription:
        description: Whether one is wanted; its username, org and pool; and the release's repos.
        type: dict
        required: true
      osc_system_name:
        description: The host's name in the subscription portal. If empty, any registration that it has will do.
        type: str
        required: true
