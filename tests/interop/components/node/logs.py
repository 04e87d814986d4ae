"""The part of a kubelet's HTTPS interface to which the API server passes `pods/NAME/log`."""

import contextlib
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from components.network import GATEWAY


class LogServer(ThreadingHTTPServer):
    def __init__(self, node):
        super().__init__((GATEWAY, 0), LogHandler)
        self.node = node
        kubernetes = node.namespace.kubernetes
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(kubernetes.certificate, kubernetes.key)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class LogHandler(BaseHTTPRequestHandler):
    """Serves /containerLogs/NAMESPACE/POD/CONTAINER, with `follow`, `previous` and `tailLines`."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        *_, pod_name, name = url.path.split("/")
        pod = self.server.node.pod(pod_name)
        container = pod.containers[name] if pod else None
        run = container.runs if container else 0
        if query.get("previous") == "true" and run and "waiting" not in container.status()["state"]:
            run -= 1
        self.send_response(200 if run else 400)
        self.send_header("Content-Type", "text/plain")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        with contextlib.suppress(OSError):  # a follower may leave at any time
            if run:
                self._send_log(container, run, query)
            else:
                self._send(f'container "{name}" in pod "{pod_name}" is waiting to start'.encode())
            self.wfile.write(b"0\r\n\r\n")

    def _send_log(self, container, run, query):
        with container.log(run).open("rb") as log:
            lines = log.readlines()
            skipped = max(len(lines) - int(query.get("tailLines", len(lines))), 0)
            self._send(b"".join(lines[skipped:]))
            following = query.get("follow") == "true"
            while following:
                following = container.running and container.runs == run
                self._send(log.read())
                time.sleep(0.05)

    def _send(self, data):
        if data:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *_):
        pass
