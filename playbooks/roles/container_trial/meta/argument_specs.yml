---
argument_specs:
  main:
    short_description: Proves that Docker can start a container while SELinux is enforcing.
    options:
      osc_trial_image:
        description: An image whose program keeps running, with $version in its tag.
        type: str
        required: true
      container_trial_version:
        description: The platform's version.
        type: str
        required: true
