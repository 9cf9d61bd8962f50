"""Makes verified OpenShift 3 clusters on OpenStack."""

__version__ = "0.3.0"
