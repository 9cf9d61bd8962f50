---
# The files that the installer loads, and the registries in them that it does not replace itself.
examples_streams:
  RHEL:
    files: [image-streams/image-streams-rhel7.json, image-streams/dotnet_imagestreams.json, xpaas-streams/*.json]
    registries: [registry.access.redhat.com]
  CentOS:
    files: [image-streams/image-streams-centos7.json, image-streams/dotnet_imagestreams_centos.json]
    registries: [docker.io, registry.centos.org]
