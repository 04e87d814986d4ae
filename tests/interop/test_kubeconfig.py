"""Ways to an API server on which roster must agree with kubectl."""

import http.server
import json
import ssl
import threading

import pytest
from support.processes import run

POD = {"metadata": {"name": "a"}, "status": {"phase": "Running", "podIP": "10.9.0.1"}}
LISTING = json.dumps({"kind": "PodList", "apiVersion": "v1", "items": [POD]}).encode()
DEAD_PROXY = "127.0.0.1:9"


class Pods(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", str(len(LISTING)))
        self.end_headers()
        self.wfile.write(LISTING)


def certify(folder, name, issuer, *extensions):
    stem = folder / name
    request = ["openssl", "req", "-x509", "-nodes", "-subj", f"/CN={name}"]
    request += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    request += ["-out", f"{stem}.crt", "-keyout", f"{stem}.key"]
    if issuer:
        request += ["-CA", folder / f"{issuer}.crt", "-CAkey", folder / f"{issuer}.key"]
    run(request + [f"-addext={each}" for each in extensions])


@pytest.fixture
def server(tmp_path):
    """The URL of a server whose certificate is from the authority `middle`, which is no root."""
    certify(tmp_path, "root", None)
    certify(tmp_path, "middle", "root")
    certify(tmp_path, "sibling", "root")
    certify(tmp_path, "leaf", "middle", "basicConstraints=CA:FALSE", "subjectAltName=IP:127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "leaf.crt", tmp_path / "leaf.key")
    with http.server.HTTPServer(("127.0.0.1", 0), Pods) as own:
        own.socket = tls.wrap_socket(own.socket, server_side=True)
        threading.Thread(target=own.serve_forever, args=[0.05]).start()
        yield f"https://127.0.0.1:{own.server_port}"
        own.shutdown()


def kubeconfig(kubernetes, changes):
    path = kubernetes.write_kubeconfig({"token": "a-token"})
    document = json.loads(path.read_text())
    document["clusters"][0]["cluster"] |= changes
    path.write_text(json.dumps(document, default=str))
    return path


@pytest.mark.parametrize(("authority", "status"), [("middle", 0), ("sibling", 1)])
def test_an_authority_need_not_be_a_root(roster, kubernetes, server, tmp_path, authority, status):
    trusted = tmp_path / f"{authority}.crt"
    config = kubeconfig(kubernetes, {"server": server, "certificate-authority": trusted})
    kubernetes.kubectl("get", "--raw=/pods", kubeconfig=config, status=status)
    done = roster("resolve", "k8s:a", "--format=hosts", env=kubernetes.env(config), status=status)
    assert "is refused" in done.stderr if status else done.stdout == "10.9.0.1:2222\n"


def test_a_server_on_this_machine_is_reached_without_the_variables_proxy(roster, kubernetes):
    env = kubernetes.env() | {"https_proxy": f"http://{DEAD_PROXY}"}
    run([kubernetes.bin / "kubectl", "get", "pods"], env=roster.env(env))
    assert "no pod matches" in roster("resolve", "k8s:a=none", "--format=json", env=env).stderr


def test_a_proxy_of_another_kind_is_traced_to_the_kubeconfig(roster, kubernetes):
    config = kubeconfig(kubernetes, {"proxy-url": f"socks5://{DEAD_PROXY}"})
    said = roster("resolve", "k8s:a", env=kubernetes.env(config), status=1).stderr
    assert f"{config}: its proxy-url" in said
    assert "https_proxy" not in said
