---
argument_specs:
  main:
    short_description: Gives Docker a thin pool on the host's volume.
    options:
      osc_volume_id:
        description: The volume's ID, whose start is the disk's serial.
        type: str
        required: true
