"""The Kubernetes executor: each playbook run is a Job."""
