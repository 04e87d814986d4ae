"""A certificate authority for the components' TLS."""

import itertools

from support.processes import run


class Authority:
    """Makes its files in `folder`. Its own certificate is the file `certificate`."""

    def __init__(self, folder):
        self._folder = folder
        self._serial = itertools.count()
        self.certificate, self._key = self._make("/CN=test-ca")

    def _make(self, subject, *options):
        stem = self._folder / f"certificate-{next(self._serial)}"
        certificate, key = stem.with_suffix(".crt"), stem.with_suffix(".key")
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", subject]
        run([*request, "-out", certificate, "-keyout", key, *options])
        return certificate, key

    def sign(self, subject, extension):
        """The files (certificate, key) of a server or a client."""
        extensions = ["-addext", "basicConstraints=CA:FALSE", "-addext", extension]
        return self._make(subject, "-CA", self.certificate, "-CAkey", self._key, *extensions)
