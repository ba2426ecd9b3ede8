"""A certificate authority that lasts for one set-up, so that the proxy can add credentials to HTTPS requests."""

import ipaddress
import os
import ssl
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import certifi
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12

PEM = serialization.Encoding.PEM
_FURTHER_BUNDLES = ("PIP_CERT", "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")


def machine_bundle() -> bytes:
    """The authorities that this machine trusts, and those that it has been given for its package managers."""
    names = [ssl.get_default_verify_paths().cafile or certifi.where(), *map(os.environ.get, _FURTHER_BUNDLES)]
    return b"\n".join(path.read_bytes() for path in dict.fromkeys(map(Path, filter(None, names))) if path.is_file())


def as_java_truststore(bundle: bytes, password: bytes) -> bytes:
    entries = [
        pkcs12.PKCS12Certificate(certificate, str(number).encode())
        for number, certificate in enumerate(x509.load_pem_x509_certificates(bundle))
    ]
    return pkcs12.serialize_java_truststore(entries, serialization.BestAvailableEncryption(password))


def _name(text: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


class Authority:
    def __init__(self) -> None:
        self._key, self._name = ec.generate_private_key(ec.SECP256R1()), _name("QUAD registry proxy")
        usage = x509.KeyUsage(True, False, False, False, False, True, True, False, False)  # Signing only.
        builder = self._builder(self._name, self._key).add_extension(usage, critical=True)
        self.certificate = self._signed(builder.add_extension(x509.BasicConstraints(True, 0), critical=True))

    def _builder(self, subject: x509.Name, key: ec.EllipticCurvePrivateKey) -> x509.CertificateBuilder:
        now, day = datetime.now(UTC), timedelta(days=1)
        return (
            x509.CertificateBuilder(
                self._name, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
            )
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()), critical=False)
        )

    def _signed(self, builder: x509.CertificateBuilder) -> bytes:
        return builder.sign(self._key, hashes.SHA256()).public_bytes(PEM)

    def server_context(self, host: str) -> ssl.SSLContext:
        try:
            name: x509.GeneralName = x509.IPAddress(ipaddress.ip_address(host))
        except ValueError:
            name = x509.DNSName(host)
        key = ec.generate_private_key(ec.SECP256R1())
        builder = self._builder(_name(host[:64]), key).add_extension(x509.SubjectAlternativeName([name]), False)
        private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.NamedTemporaryFile() as file:  # The only way to hand them to `ssl`.
            file.write(self._signed(builder) + private)
            file.flush()
            context.load_cert_chain(file.name)
        return context
