"""OpenStack resources: observe, plan, apply."""
