"""Pushes container images to a registry."""

import functools
import hashlib
import json

import urllib3

_MEDIA = "application/vnd.docker"
_PATH = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"


def push(image, registry_url):
    """As schema 2, which the registry turns into schema 1 for a client that asks by tag."""
    digests = [(layer / "digests").read_text().split()[::2] for layer in image.layers]
    config = {
        "architecture": "amd64",
        "os": "linux",
        "created": "2016-01-01T00:00:00Z",
        "config": image.config | {"Env": [_PATH, *image.config.get("Env", ())]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{plain}" for plain, _ in digests]},
        "history": [{"created": "2016-01-01T00:00:00Z"} for _ in digests],
    }
    blob = json.dumps(config).encode()
    for name in image.names:
        repository, tag = name.split(":")
        upload = functools.partial(_upload, f"{registry_url}/v2/{repository}/blobs")
        manifest = {
            "schemaVersion": 2,
            "mediaType": f"{_MEDIA}.distribution.manifest.v2+json",
            "config": {
                "mediaType": f"{_MEDIA}.container.image.v1+json",
                **upload(hashlib.sha256(blob).hexdigest(), len(blob), lambda: blob),
            },
            "layers": [
                {
                    "mediaType": f"{_MEDIA}.image.rootfs.diff.tar.gzip",
                    **upload(packed, archive.stat().st_size, archive.read_bytes),
                }
                for archive, (_, packed) in zip(
                    (layer / "layer.gz" for layer in image.layers), digests, strict=True
                )
            ],
        }
        url = f"{registry_url}/v2/{repository}/manifests/{tag}"
        headers = {"Content-Type": manifest["mediaType"]}
        reply = urllib3.request("PUT", url, body=json.dumps(manifest), headers=headers)
        assert reply.status == 201, reply.data


def _upload(blobs_url, checksum, size, read):
    digest = f"sha256:{checksum}"
    if urllib3.request("HEAD", f"{blobs_url}/{digest}").status != 200:
        location = urllib3.request("POST", f"{blobs_url}/uploads/").headers["Location"]
        reply = urllib3.request("PUT", f"{location}&digest={digest}", body=read(), timeout=120)
        assert reply.status == 201, reply.data
    return {"digest": digest, "size": size}
