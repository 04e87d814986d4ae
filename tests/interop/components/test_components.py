"""The components do what the tests of roster rely on, as their own clients see it."""

import json
import socket
import sys
import threading
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from support.processes import Processes, run, wait_until

from components.kubernetes import ApiError
from components.network import GATEWAY

IMAGE = "tensorflow/tensorflow:2.19.1"


def test_host_has_its_own_name_and_address_and_reaches_a_forwarded_port(hosts):
    oak, _ = hosts.add("oak", "10.128.0.2"), hosts.add("fir", "10.128.0.3")
    shown = run([hosts.rsh, "oak", "hostname; hostname -I; getent hosts fir"]).stdout
    assert shown.split() == ["oak", "10.128.0.2", "10.128.0.3", "fir"]
    with HTTPServer(("127.0.0.1", 0), SimpleHTTPRequestHandler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        oak.forward(server.server_port)
        url = f"http://127.0.0.1:{server.server_port}"
        fetch = f"import urllib.request as r; print(r.urlopen('{url}').status)"
        assert run(oak.command(sys.executable, "-c", fetch)).stdout == "200\n"


DIAL = """
import socket, sys
for address in sys.argv[1:]:
    try:
        socket.create_connection((address, 7070), timeout=0.3)
        print(address)
    except TimeoutError:
        pass
"""


def test_hosts_are_split_cut_and_healed_in_silence(hosts, tmp_path):
    oak, fir, elm = (hosts.add(name) for name in ("oak", "fir", "elm"))
    everyone = {GATEWAY, oak.address, fir.address, elm.address}

    def out_of_reach(host):
        reached = run(host.command(sys.executable, "-c", DIAL, *everyone)).stdout
        return everyone - set(reached.split())

    log = tmp_path / "log"
    listen = (
        "import socket, time; s = socket.create_server(('', 7070)); print('up'); time.sleep(60)"
    )
    with Processes() as processes, socket.create_server((GATEWAY, 7070)):
        for host in (oak, fir, elm):
            processes.start(host.command(sys.executable, "-u", "-c", listen), log=log)
        wait_until(lambda: log.read_text().count("up") == 3, "the listeners", log=log)
        hosts.split([oak], [fir, elm], without_gateway=[oak])
        assert out_of_reach(oak) == everyone - {oak.address}
        assert out_of_reach(fir) == {oak.address}
        hosts.heal()
        elm.cut()
        assert out_of_reach(oak) == {elm.address}
        hosts.heal()
        wait_until(lambda: not out_of_reach(elm), "the link")


def test_etcd_keeps_its_keys_through_a_restart(secure_etcd):
    secure_etcd.etcdctl("put", "tree", "oak")
    secure_etcd.stop()
    secure_etcd.start()
    assert secure_etcd.get("tree") == "oak"


def test_mpirun_spans_hosts(hosts):
    first, _ = hosts.add("oak"), hosts.add("fir")
    mpirun = ["mpirun", "--allow-run-as-root", "--mca", "plm_rsh_agent", hosts.rsh]
    shown = run(first.command(*mpirun, "--host", "oak,fir", "hostname")).stdout
    assert sorted(shown.split()) == ["fir", "oak"]


def test_dns_serves_and_replaces_records(dns):
    def look_up():
        return {entry[4][0] for entry in socket.getaddrinfo("w.test", 0)}

    dns.serve({"w.test": ["10.0.0.1", "10.0.0.2", "fd00::1"]}, {"_tf._tcp.test": [("w.test", 1)]})
    assert look_up() == {"10.0.0.1", "10.0.0.2", "fd00::1"}
    dns.serve({"w.test": ["10.0.0.3"]})
    assert look_up() == {"10.0.0.3"}


def test_slurm_runs_tasks_on_their_hosts(slurm):
    shown = slurm.run("srun", "-N3", "sh", "-c", "echo $(hostname) $(hostname -I)").stdout
    assert dict(line.split() for line in shown.splitlines()) == slurm.nodes


def test_kubernetes_knows_users_by_certificate_and_token(kubernetes, namespace):
    def who(user):
        kubeconfig = kubernetes.write_kubeconfig(user)
        return kubernetes.kubectl("auth", "whoami", kubeconfig=kubeconfig).stdout

    certificate, key = kubernetes.client_certificate("ada")
    assert "ada" in who({"client-certificate": certificate, "client-key": key})
    assert f"serviceaccount:{namespace.name}:default" in who({"token": namespace.token()})


def test_page_tokens_expire(kubernetes, namespace):
    for index in range(2):
        namespace.create_pod(f"w-{index}", address=f"10.0.0.{index + 1}")
    token = namespace.api("GET", "pods?limit=1")["metadata"]["continue"]
    second_page = f"pods?limit=1&continue={token}"
    assert namespace.api("GET", second_page)["items"][0]["status"]["podIP"] == "10.0.0.2"
    kubernetes.expire_page_tokens()
    with pytest.raises(ApiError, match="HTTP 410"):
        namespace.api("GET", second_page)


def status(namespace, name):
    return namespace.pods().get(name, {}).get("status", {})


def container_status(namespace, name):
    return status(namespace, name).get("containerStatuses", [{}])[0]


def start_web_servers(namespace):
    labels = {"app": "web"}
    container = {
        "name": "web",
        "image": IMAGE,
        "command": ["python", "-u", "-m", "http.server", "80", "-d", "/opt/site"],
        "readinessProbe": {"tcpSocket": {"port": 80}},
        "volumeMounts": [{"name": "site", "mountPath": "/opt/site"}],
    }
    pod = {"containers": [container], "volumes": [{"name": "site", "configMap": {"name": "web"}}]}
    stateful_set = {
        "replicas": 2,
        "serviceName": "web",
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": pod},
    }
    named = {"metadata": {"name": "web"}}
    namespace.api("POST", "configmaps", named | {"data": {"index.html": "hello"}})
    namespace.api("POST", "services", named | {"spec": {"clusterIP": "None", "selector": labels}})
    namespace.api("POST", "statefulsets", named | {"spec": stateful_set}, group="apis/apps/v1")
    wait_until(lambda: container_status(namespace, "web-1").get("ready"), "the servers")


def test_node_runs_restarts_and_removes_pods(namespace, node):
    start_web_servers(namespace)
    fetch = "import urllib.request as r; print('$(ME)', r.urlopen('http://web-1.web').read())"
    client = {
        "name": "client",
        "image": IMAGE,
        "command": ["python", "-c", fetch],
        "env": [{"name": "ME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}],
    }
    wait = {"name": "wait", "image": IMAGE}
    wait["command"] = ["sh", "-c", "until getent hosts web-1.web; do sleep 0.1; done"]
    namespace.create_pod("c", containers=[client], initContainers=[wait], restartPolicy="Never")
    wait_until(lambda: status(namespace, "c")["phase"] == "Succeeded", "the client")
    assert namespace.kubectl("logs", "--follow", "c").stdout == "c b'hello'\n"
    with pytest.raises(OSError, match="unreachable"):
        socket.create_connection((status(namespace, "web-1")["podIP"], 80), timeout=1)

    node.kill("web-1")
    wait_until(lambda: container_status(namespace, "web-1")["restartCount"], "a restart")
    assert container_status(namespace, "web-1")["lastState"]["terminated"]["exitCode"] == 137
    assert "GET / " in namespace.api("GET", "pods/web-1/log?previous=true&tailLines=1")

    namespace.kubectl("delete", "statefulset/web", "pod/c", "--cascade=foreground")
    assert namespace.pods() == {}


def test_node_reports_what_cannot_start(namespace, node):
    def reports(name, reason):
        return reason in json.dumps(status(namespace, name))

    namespace.create_pod("unknown-image")
    wait_until(lambda: reports("unknown-image", "ErrImagePull"), "the failed pull")
    node.unschedulable = "0/1 nodes are available: 1 Insufficient cpu."
    namespace.create_pod("too-large")
    wait_until(lambda: reports("too-large", "Insufficient cpu"), "the scheduler's reason")
    assert {pod["status"]["phase"] for pod in namespace.pods().values()} == {"Pending"}
