---
argument_specs:
  main:
    short_description: Makes the host trust the site's CAs and use its proxy, or stop doing so.
    options:
      osc_ca_files:
        description: Certificates in PEM form; may be empty.
        type: str
        required: true
      osc_proxy:
        description: The proxy's environment variables; may be empty.
        type: dict
        required: true
      osc_services:
        description: The services that download.
        type: list
        required: true
