---
argument_specs:
  main:
    short_description: Downloads, once, what every cluster would otherwise download.
    options:
      osc_platform_package:
        description: The package of the OpenShift binary, whose version tags the container images.
        type: str
        required: true
      osc_baked_packages:
        description: More packages that some host will need.
        type: list
        required: true
      osc_container_images:
        description: The platform's container images, in whose tags $version is that package's.
        type: list
        required: true
      osc_saved_images:
        description: The archive in which they wait for prep.
        type: str
        required: true
      osc_trial_image:
        description: One of them to start, if the release's Docker needs that proof.
        type: str
        required: true
