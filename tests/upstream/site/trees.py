"""Trees of files, described as a dict, and kept once made."""

import hashlib
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.upstream.site.programs import DEBIAN

MADE = DEBIAN / "made"


@dataclass(frozen=True)
class Link:
    target: str


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert not result.returncode, f"{command}: {result.stdout}{result.stderr}"
    return result.stdout


def lay(root, files):
    """Each value is a text, a Link, or a Path to copy. A name that ends in / is a directory."""
    for name, content in files.items():
        path = root / name.lstrip("/")
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if isinstance(content, Link):
            path.symlink_to(content.target)
        elif isinstance(content, Path):
            run("cp", "-RT", "--preserve=mode,timestamps", "--remove-destination", content, path)
        elif not name.endswith("/"):
            path.write_text(content)
            path.chmod(0o755 if content.startswith("#!") else 0o644)


def made(name, make, *inputs):
    """The directory that make(directory) fills. It is called again only when an input changes."""
    digest = hashlib.sha256(repr([*map(_fingerprint, inputs)]).encode()).hexdigest()[:12]
    directory, draft = MADE / f"{name}.{digest}", MADE / f"{name}.draft"
    if not directory.exists():
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        make(draft)
        draft.rename(directory)
    return directory


def _fingerprint(value):
    if isinstance(value, dict):
        return {name: _fingerprint(content) for name, content in value.items()}
    if not isinstance(value, Path):
        return value
    paths = sorted(path for path in (value, *value.rglob("*")) if path.is_file())
    return [(path.name, path.stat().st_size, path.stat().st_mtime) for path in paths]
