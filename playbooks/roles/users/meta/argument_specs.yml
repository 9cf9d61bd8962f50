---
argument_specs:
  main:
    short_description: Writes the users. The master rereads the file by itself.
    options:
      osc_files:
        description: A directory that holds the file users.
        type: str
        required: true
      osc_htpasswd_file:
        description: Where the inventory told the master to look.
        type: str
        required: true
