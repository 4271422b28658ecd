"""TLS settings that trust what kubectl trusts."""

import base64
import os
import ssl
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from shiftwright.cluster.api.login.kubeconfig_file import Cluster, User
from shiftwright.model.finding import BadInput

_MAX_BYTES = 4 * 2**20
# Where Go's crypto/x509 looks: Debian, RHEL, SUSE.
_SYSTEM_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem")


def read_file_or_data(key: str, path: str, data: str = "") -> bytes:
    """What a kubeconfig gives either as a file or inline in base64; empty when it gives neither."""
    try:
        if not path:
            return base64.b64decode("".join(data.split()), validate=True)
        with Path(path).open("rb") as file:
            return file.read(_MAX_BYTES)
    except OSError as error:
        summary = f"Cannot read {path}, the kubeconfig's {key}: {error.strerror}"
        raise BadInput(path, summary, "Correct the path or its permissions, or log in again.") from None
    except ValueError:
        raise BadInput("kubeconfig", f"The kubeconfig's {key} is malformed", "Get a fresh kubeconfig.") from None


def authority_of(cluster: Cluster) -> bytes:
    return read_file_or_data("certificate-authority", cluster.certificate_authority, cluster.certificate_authority_data)


def client_pair_of(user: User) -> bytes:
    """The user's certificate and key as one PEM text; empty when there is no certificate."""
    if not user.has_certificate:
        return b""
    certificate = read_file_or_data("client-certificate", user.client_certificate, user.client_certificate_data)
    return certificate + b"\n" + read_file_or_data("client-key", user.client_key, user.client_key_data)


def tls_context(authority: bytes, client_pair: bytes, *, verify: bool) -> ssl.SSLContext:
    # Not create_default_context: from Python 3.13 it sets VERIFY_X509_STRICT, which clusters' own CAs fail.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # Go trusts any certificate of the bundle, root or not
    context.hostname_checks_common_name = False
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif not authority:
        _trust_the_system(context)
    else:
        try:
            context.load_verify_locations(cadata=authority.decode("ascii", "ignore"))
        except (ssl.SSLError, ValueError):
            summary = "The kubeconfig's certificate-authority holds no PEM certificate"
            raise BadInput("kubeconfig", summary, "Get a fresh kubeconfig, or the cluster's CA file.") from None
    if client_pair:
        _load_client_pair(context, client_pair)
    return context


def client_expiry(user: User) -> str:
    """A sentence when the user's certificate has run out, and otherwise nothing."""
    if not user.has_certificate:
        return ""
    from cryptography import x509

    try:
        end = x509.load_pem_x509_certificate(client_pair_of(user)).not_valid_after_utc
    except (BadInput, ValueError):
        return ""
    return f"The client certificate expired at {end:%Y-%m-%d %H:%M} UTC." if end < datetime.now(UTC) else ""


def _trust_the_system(context: ssl.SSLContext) -> None:
    """Trust the system's CAs.

    A Python that was built elsewhere, such as the offline bundle's, does not know where this system's CAs are.
    """
    context.load_default_certs()
    own = ssl.get_default_verify_paths()
    if not (own.cafile or own.openssl_cafile_env in os.environ):
        with suppress(OSError, StopIteration):
            context.load_verify_locations(next(filter(os.path.exists, _SYSTEM_BUNDLES)))


def _load_client_pair(context: ssl.SSLContext, pair: bytes) -> None:
    try:
        with _path_to(pair) as path:
            context.load_cert_chain(path, password="")  # without one, OpenSSL asks on the terminal
    except ssl.SSLError:
        summary = "The client certificate and key are not a matching, unencrypted PEM pair"
        raise BadInput("kubeconfig", summary, "Get a fresh kubeconfig.") from None


@contextmanager
def _path_to(secret: bytes) -> Iterator[str]:
    """A temporary path to a key.

    OpenSSL reads keys only by path. Linux has files that exist in memory alone; elsewhere one lasts an instant.
    """
    in_memory = hasattr(os, "memfd_create")
    with os.fdopen(os.memfd_create("key"), "wb") if in_memory else tempfile.NamedTemporaryFile() as file:
        file.write(secret)
        file.flush()
        yield f"/proc/self/fd/{file.fileno()}" if in_memory else file.name
