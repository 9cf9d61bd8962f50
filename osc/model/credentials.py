"""Makes users' passwords and SSH keys."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import bcrypt

from osc.model.concurrency import in_parallel
from osc.model.randomness import random_text
from osc.model.redaction import protect
from osc.model.spec import Spec

_PASSWORD_LENGTH = 16
_BCRYPT_ROUNDS = 10


@dataclass(frozen=True)
class Account:
    password: str = field(repr=False)
    hash: str = field(repr=False)

    def __post_init__(self) -> None:
        protect(self.password)


@dataclass(frozen=True)
class KeyPair:
    private: str = field(repr=False)
    public: str


def accounts_for(spec: Spec, existing: Mapping[str, Account]) -> dict[str, Account]:
    """An account for each user. An existing one is kept unless another password is given."""

    def account(user: str) -> Account:
        secret = spec.users[user]
        password = secret.get_secret_value() if secret else None
        if user in existing and password in (None, existing[user].password):
            return existing[user]
        password = password or random_text(_PASSWORD_LENGTH)
        digest = bcrypt.hashpw(password.encode(), bcrypt.gensalt(_BCRYPT_ROUNDS)).decode()
        # The same algorithm under Apache's name: the master answers `$2b$` with HTTP 500.
        return Account(password, "$2y$" + digest.removeprefix("$2b$"))

    users = list(spec.users) if spec.uses_htpasswd else []
    return dict(zip(users, in_parallel(account, users), strict=True))


def new_key_pair() -> KeyPair:
    """ECDSA: the one kind that RHEL 7.1's cloud-init and sshd share with today's clients."""
    from cryptography.hazmat.primitives import serialization as forms
    from cryptography.hazmat.primitives.asymmetric import ec

    key = ec.generate_private_key(ec.SECP256R1())
    private = key.private_bytes(
        forms.Encoding.PEM, forms.PrivateFormat.TraditionalOpenSSL, forms.NoEncryption()
    )
    public = key.public_key().public_bytes(forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH)
    return KeyPair(private.decode(), public.decode())
