"""Throwaway keys and certificates."""

import ipaddress
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import NameOID

LOOPBACK = "127.0.0.1"


class Authority:
    def __init__(self) -> None:
        self._key = _new_key()
        self._name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "practice-signer")])
        signs_certificates = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        self.certificate = self.sign(
            self._name, self._key.public_key(), x509.BasicConstraints(True, None), signs_certificates
        )

    def sign(self, subject: x509.Name, key: CertificatePublicKeyTypes, *extensions: x509.ExtensionType) -> bytes:
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            self._name, subject, key, x509.random_serial_number(), now - timedelta(days=1), now + timedelta(days=365)
        )
        # Python 3.13 and later refuse a chain without key identifiers.
        for extension in (
            x509.SubjectKeyIdentifier.from_public_key(key),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()),
            *extensions,
        ):
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(Encoding.PEM)

    def serving_certificate(self, *addresses: str) -> bytes:
        """One whose key is thrown away."""
        subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, addresses[0])])
        return self.sign(subject, _new_key().public_key(), _alternative_names(list(addresses)))

    def server_context(self, scratch: Path) -> ssl.SSLContext:
        """For a server on loopback. `scratch` exists only for a moment, since `ssl` reads keys from files alone."""
        key, subject = _new_key(), x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, LOOPBACK)])
        certificate = self.sign(subject, key.public_key(), _alternative_names([LOOPBACK]))
        write_private(scratch, key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + certificate)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(scratch)
        scratch.unlink()
        return context


def node_request(node: str, addresses: list[str]) -> bytes:
    """The certificate request of a kubelet: with addresses for serving, without for its client certificate."""
    subject = [(NameOID.ORGANIZATION_NAME, "system:nodes"), (NameOID.COMMON_NAME, f"system:node:{node}")]
    builder = x509.CertificateSigningRequestBuilder(x509.Name([x509.NameAttribute(*part) for part in subject]))
    if addresses:
        builder = builder.add_extension(_alternative_names(addresses), critical=False)
    return builder.sign(_new_key(), hashes.SHA256()).public_bytes(Encoding.PEM)


def write_private(path: Path, content: bytes) -> None:
    path.unlink(missing_ok=True)
    path.touch(mode=0o600, exist_ok=False)
    path.write_bytes(content)


def _new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def _alternative_names(addresses: list[str]) -> x509.SubjectAlternativeName:
    return x509.SubjectAlternativeName(
        x509.IPAddress(ipaddress.ip_address(address)) if address.replace(".", "").isdigit() else x509.DNSName(address)
        for address in addresses
    )
