"""HTTP/1.1 on a port of 127.0.0.1."""

import contextlib
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler

from aws_emulator.wire import Request


class _Connection(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.answer(Request(self.command, self.path, headers, body))
        if reply is None or reply.cut:
            self.close_connection = True
        if reply is None:
            return
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        body = reply.body
        if "Transfer-Encoding" in reply.headers:
            chunks = (body[start : start + 8192] for start in range(0, len(body), 8192))
            body = b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in [*chunks, b""])
        else:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if reply.cut else body)

    do_GET = do_POST = do_PUT = _serve


class Listener:
    """Calls `answer` with each Request. `tls` is the files (certificate, key), for HTTPS."""

    def __init__(self, answer, tls=None):
        self.answer = answer
        self._tls = tls and ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        if tls:
            self._tls.load_cert_chain(*tls)
        self._socket = socket.create_server(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def close(self):
        self._socket.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._socket.close()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._talk, args=self._socket.accept(), daemon=True).start()

    def _talk(self, client, address):
        with contextlib.suppress(OSError):
            if self._tls:
                client = self._tls.wrap_socket(client, server_side=True)
            with client:
                _Connection(client, address, self)
