"""TLS, and the certificates of clients."""

import asyncio
import os
import ssl

from ...protocol.errors import SetupError

SUBJECT_KEY = "toolpost.certificate_subject"  # in an ASGI scope's "state"

_OPENSSL_NAMES = {  # of the attributes that RFC 4514 does not name, or spells otherwise
    "1.2.840.113549.1.9.1": "emailAddress",
    "2.5.4.4": "SN",
    "2.5.4.5": "serialNumber",
    "2.5.4.9": "street",
    "2.5.4.12": "title",
    "2.5.4.13": "description",
    "2.5.4.15": "businessCategory",
    "2.5.4.17": "postalCode",
    "2.5.4.42": "GN",
    "2.5.4.43": "initials",
    "2.5.4.44": "generationQualifier",
    "2.5.4.46": "dnQualifier",
    "2.5.4.65": "pseudonym",
    "2.5.4.97": "organizationIdentifier",
}

File = str | os.PathLike[str]


def context(certificate: File | None, key: File | None, client_ca: File | None) -> ssl.SSLContext | None:
    """A client may go without a certificate, as a probe does. Whether it may then call is for the gate to say."""
    if certificate is None:
        if key or client_ca:
            raise SetupError("TLS needs the server's certificate. Pass --tls-cert, or tls_cert=.")
        return None
    made = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        made.load_cert_chain(certificate, key)
        if client_ca:
            made.load_verify_locations(client_ca)
            made.verify_mode = ssl.CERT_OPTIONAL
    except OSError as error:
        files = ", ".join(os.fspath(file) for file in (certificate, key, client_ca) if file)
        raise SetupError(
            f"Cannot set up TLS from {files}: {error.strerror}. Each must be a PEM file, "
            "and the key must be the certificate's."
        ) from None
    return made


def client_subject(transport: asyncio.BaseTransport) -> str | None:
    """Of a verified certificate, written as nginx passes one on: as in RFC 4514, with OpenSSL's names."""
    connection = transport.get_extra_info("ssl_object")
    if not (certificate := connection and connection.getpeercert(True)):
        return None
    from cryptography import x509

    names = {x509.ObjectIdentifier(oid): name for oid, name in _OPENSSL_NAMES.items()}
    return x509.load_der_x509_certificate(certificate).subject.rfc4514_string(names)
