---
argument_specs:
  main:
    short_description: Gives Docker a thin pool on the host's volume.
    options:
      osc_docker_disk:
        description: The volume_id, whose start is the disk's serial; or else the disk's path.
        type: dict
        required: true
