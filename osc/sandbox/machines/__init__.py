"""The hosts that the cloud boots: a directory, a few namespaces and an SSH server each."""
