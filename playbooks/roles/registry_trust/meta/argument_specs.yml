---
argument_specs:
  main:
    short_description: Makes 3.11's registry trust the site's CAs, since builds pull their builder through it.
    options:
      osc_ca_files:
        description: The certificates, in one text.
        type: str
        required: true
      osc_master_dir:
        description: The master's configuration directory.
        type: str
        required: true
