"""The contents of every file that the settings refer to, read and checked once."""

import hashlib
import io
import json
import tarfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from osc.model import rules, values
from osc.model.errors import UsageError, raise_together
from osc.model.given import Given, suggestion
from osc.model.redaction import protect, secrets_in
from osc.model.releases import GitInstaller
from osc.model.settings import examine, wording
from osc.model.settings_file import read_bytes, read_yaml
from osc.model.spec import Spec

Value = TypeVar("Value")
MOST_FILE_BYTES = 100_000_000
FILE_SETTINGS = ("master_files", "node_files", "etcd_files")


@dataclass(frozen=True)
class Blob:
    data: bytes = field(repr=False)
    sha256: str

    @classmethod
    def of(cls, data: bytes) -> "Blob":
        return cls(data, hashlib.sha256(data).hexdigest())


@dataclass(frozen=True)
class Copy:
    blob: Blob
    destination: str
    mode: int


@dataclass
class Materials:
    variables: dict[str, Any] = field(default_factory=dict)  # vars_from, then vars
    certificates: str = ""
    copies: dict[str, list[Copy]] = field(default_factory=dict)  # by setting
    installer: Blob | None = None
    ansible: Blob | None = None
    warnings: list[str] = field(default_factory=list)


def prepare(given: Given, stored: Mapping[str, Any] | None = None) -> tuple[Spec, Materials]:
    """The settings and their files. Every problem with either is raised at once."""
    spec, problems = examine(given, stored)
    materials, more = read_materials(spec, given)
    raise_together([*problems, *more])
    return spec, materials


def read_materials(spec: Spec, given: Given) -> tuple[Materials, list[UsageError]]:
    materials, problems = Materials(), list[UsageError]()

    def attempt(setting: str, read: Callable[..., Value], *arguments: Any) -> list[Value]:
        try:
            return [read(*arguments)]
        except UsageError as error:
            problems.append(given.problem(setting, error.cause.removesuffix(".")))
            return []

    places = {name: given.describe(f"vars.{name}", "{}") for name in spec.vars}
    for path in spec.vars_from:
        for found in attempt("vars_from", _variables, path, problems):
            materials.variables |= {name: value for name, (value, _) in found.items()}
            places = {
                name: f"vars_from ({place}): {name}: {{}}." for name, (_, place) in found.items()
            } | places
    materials.variables |= spec.vars
    for secret in secrets_in(materials.variables):
        protect(secret)
    # To Ansible 2 this opens a comment. The other openings are refused for every release.
    given_to_installer = materials.variables | {"identity_providers": spec.identity_providers}
    for name, value in {} if spec.release.runs_on_ansible_url else given_to_installer.items():
        if "{#" in json.dumps(value):
            text = "must not hold '{#', which the installer would read as a template"
            problems.append(
                given.problem(f"vars.{name}" if name in materials.variables else name, text)
            )
    known = spec.release.installer_variables
    for name in sorted(materials.variables.keys() - known):
        if not name.startswith("ansible_"):
            text = f"the installer of {spec.ose_version} never reads this{suggestion(name, known)}"
            materials.warnings.append(places[name].replace("{}", text).replace("?.", "?"))

    if spec.registry_username and not spec.release.can_log_in_to_registry:
        text = f"the installer of {spec.ose_version} cannot log in to a registry"
        materials.warnings.append(given.describe("registry_username", text))

    for path in spec.ca_files:
        materials.certificates += "".join(attempt("ca_files", _certificates, path))
    for setting in FILE_SETTINGS:
        materials.copies[setting] = [
            copy for text in getattr(spec, setting) for copy in attempt(setting, _copy, text)
        ]
    if spec.installer_archive:
        materials.installer = next(iter(attempt("installer_archive", _installer, spec)), None)
    if spec.ansible_archive:
        found_ansible = attempt(
            "ansible_archive", _archive, spec.ansible_archive, "bin/ansible-playbook"
        )
        materials.ansible = found_ansible[0][0] if found_ansible else None
    return materials, problems


def _variables(path: Path, problems: list[UsageError]) -> dict[str, tuple[Any, str]]:
    """Each variable's value and place."""
    contents = read_yaml(path, read_bytes(path), all_variables=True)
    problems += contents.problems
    adapter: TypeAdapter[dict[str, Any]] = TypeAdapter(values.Variables)
    for entry in contents.entries:
        try:
            adapter.validate_python({entry.key: entry.value})
            texts = [text for _, text in rules.owned_variables([entry.key])]
        except ValidationError as error:
            texts = [wording(item) for item in error.errors()]
        problems += [
            UsageError(f"vars_from ({entry.place}): {entry.key}: {text}.") for text in texts
        ]
    return {entry.key: (entry.value, entry.place) for entry in contents.entries}


def _certificates(path: Path) -> str:
    """Written anew, so that only the certificates count, and no key beside them travels."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import Encoding

    try:
        found = x509.load_pem_x509_certificates(read_bytes(path))
    except ValueError:
        raise UsageError(f"{path} holds no certificate in PEM form.") from None
    return "".join(certificate.public_bytes(Encoding.PEM).decode() for certificate in found)


def _copy(text: str) -> Copy:
    source, _, destination = text.rpartition(":")
    blob = Blob.of(read_bytes(Path(source), MOST_FILE_BYTES))
    if destination.endswith("/"):
        destination += Path(source).name
    return Copy(blob, destination, Path(source).stat().st_mode & 0o777)


def _archive(path: Path, member: str) -> tuple[Blob, str]:
    """A .tar.gz with one top directory, and the commit that git says it was made from."""
    data = read_bytes(path, MOST_FILE_BYTES)
    try:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:gz") as archive:
            inside = {name.partition("/")[2] for name in archive.getnames()}
            commit = archive.pax_headers.get("comment", "")
    except (tarfile.TarError, EOFError, OSError):
        raise UsageError(f"{path} is not a whole .tar.gz archive.") from None
    if member not in inside:
        raise UsageError(f"{path} has no {member} under its top directory.")
    return Blob.of(data), commit


def _installer(spec: Spec) -> Blob:
    assert spec.installer_archive
    blob, commit = _archive(spec.installer_archive, spec.release.install_playbooks[0])
    pin = spec.release.installer
    if isinstance(pin, GitInstaller) and commit not in ("", pin.commit):
        raise UsageError(
            f"{spec.installer_archive} is of commit {commit}, not of {pin.ref} ({pin.commit})."
        )
    return blob
