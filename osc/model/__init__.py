"""Settings, releases, clusters, rendering and stored state. Nothing here uses a network."""
