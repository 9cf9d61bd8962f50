"""Docker's client. An image is only its name, and so is a container."""

import io
import json
import tarfile
from pathlib import Path

from osc.sandbox.standins.calls import Call, CommandError
from osc.sandbox.standins.pulls import pull_problem

_IMAGES = "/var/lib/docker/repositories"
_CONTAINERS = "/var/lib/docker/containers"


def docker(call: Call) -> None:
    if "docker" not in call.machine.services:
        raise CommandError(
            "Cannot connect to the Docker daemon. Is 'docker -d' running on this host?"
        )
    options = call.parse(
        "--output=", "--input=", "--detach", "--net=", "--name=", "--force", "--format="
    )
    files = call.files
    have = files.read(_IMAGES).split()
    match options.words:
        case ["info"]:
            call.say(f"Storage Driver: devicemapper\n Data: {call.machine.services['docker']}")
        case ["images"]:
            call.say("\n".join(have))
        case ["pull", image]:
            if problem := pull_problem(image):
                raise CommandError(problem)
            files.write(_IMAGES, "\n".join([*have, image]))
        case ["save", *images] if options.output and set(images) <= set(have):
            _save(files.path(call.absolute(options.output)), images)
        case ["load"] if options.input and files.exists(call.absolute(options.input)):
            saved = _load(files.path(call.absolute(options.input)))
            files.write(_IMAGES, "\n".join([*have, *saved]))
        case ["run", image] if image in have and options.name:
            files.write(f"{_CONTAINERS}/{options.name}", image)
        case ["inspect", image] if image in have:
            call.say("[{}]")
        case ["inspect", name] if files.exists(f"{_CONTAINERS}/{name}"):
            call.say("true" if options.format == "{{.State.Running}}" else "[{}]")
        case ["rm", name] if files.exists(f"{_CONTAINERS}/{name}"):
            files.remove(f"{_CONTAINERS}/{name}")
        case _:
            raise CommandError(f"docker: cannot do {' '.join(call.argv[1:])!r}")


def _save(path: Path, images: list[str]) -> None:
    tags: dict[str, dict[str, str]] = {}
    for image in images:
        name, _, tag = image.rpartition(":")
        tags.setdefault(name, {})[tag] = "0" * 64
    data, entry = json.dumps(tags).encode(), tarfile.TarInfo("repositories")
    entry.size = len(data)
    path.unlink(missing_ok=True)
    with tarfile.open(path, "w") as archive:
        archive.addfile(entry, io.BytesIO(data))


def _load(path: Path) -> list[str]:
    with tarfile.open(path) as archive:
        entry = archive.extractfile("repositories")
        assert entry
        tags = json.load(entry)
    return [f"{name}:{tag}" for name in tags for tag in tags[name]]
