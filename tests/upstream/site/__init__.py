"""Real OpenStack, real hosts, and a mirror of all that they download. See ../README.md."""
