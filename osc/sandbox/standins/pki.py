"""Certificates as OpenShift 3 makes them, without the key identifiers that strict clients want."""

import ipaddress
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives import serialization as forms
from cryptography.hazmat.primitives.asymmetric import ec


class Pair(NamedTuple):
    certificate: str
    key: str


def issue(name: str, signer: Pair | None = None, hostnames: Sequence[str] = ()) -> Pair:
    """With no signer, a CA."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name[:64])])
    issuer, signing_key = subject, key
    if signer:
        issuer = x509.load_pem_x509_certificate(signer.certificate.encode()).subject
        loaded = forms.load_pem_private_key(signer.key.encode(), None)
        assert isinstance(loaded, ec.EllipticCurvePrivateKey)
        signing_key = loaded
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(
        issuer,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        now - timedelta(1),
        now + timedelta(365),
    ).add_extension(x509.BasicConstraints(ca=not signer, path_length=None), critical=True)
    if hostnames:
        builder = builder.add_extension(
            x509.SubjectAlternativeName(map(_name, hostnames)), critical=False
        )
    return Pair(
        builder.sign(signing_key, hashes.SHA256()).public_bytes(forms.Encoding.PEM).decode(),
        key.private_bytes(
            forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption()
        ).decode(),
    )


def names_in(certificate: str) -> frozenset[str]:
    extensions = x509.load_pem_x509_certificate(certificate.encode()).extensions
    names = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    return frozenset(str(name.value) for name in names)


def _name(text: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(text))
    except ValueError:
        return x509.DNSName(text)
