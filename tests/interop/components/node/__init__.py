"""A stand-in for a scheduler, a kubelet and the cluster's DNS, which runs pods as processes.

A pod has its own network namespace, host name and volumes, but this machine's files for an image.
Like a user's laptop, the tests' own namespace cannot open connections to a pod.
"""

import ipaddress
import itertools
import signal
import threading

import pytest

from components.dns import start_dnsmasq
from components.kubernetes import ApiError
from components.network import GATEWAY, ip
from components.node.logs import LogServer
from components.node.pod import Pod

POD_SUBNET = ipaddress.ip_network("10.244.0.0/16")
# Matches only sockets that have no source address yet, so replies to pods still pass.
UNREACHABLE = f"from 0.0.0.0/32 to {POD_SUBNET} unreachable"

_serial = itertools.count(1)


class Node:
    """Runs the pods of one namespace."""

    def __init__(self, namespace, folder, processes):
        self.namespace = namespace
        self.name = f"node-{namespace.name}"
        self.folder = folder
        self.processes = processes
        self.images = {"tensorflow/tensorflow"}  # with any tag; others get ErrImagePull
        self.unschedulable = None  # the scheduler's message, while new pods are to stay unbound
        self._pods = {}
        self._records = folder / "records"
        self._stopping = threading.Event()
        self._failure = None

    def __enter__(self):
        ip(f"rule add {UNREACHABLE}")
        self._records.touch()
        options = [f"--addn-hosts={self._records}"]
        self._dns = start_dnsmasq(self.processes, GATEWAY, self.folder / "dnsmasq.log", options)
        self._logs = LogServer(self)
        status = {
            "addresses": [{"type": "InternalIP", "address": GATEWAY}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": self._logs.server_port}},
        }
        node = {"metadata": {"name": self.name}, "status": status}
        self.namespace.kubernetes.api("POST", "/api/v1/nodes", node)
        self._thread = threading.Thread(target=self._run)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stopping.set()
        self._thread.join()
        for pod in self._pods.values():
            pod.remove()
        self._logs.close()
        ip(f"rule delete {UNREACHABLE}")
        if self._failure:
            raise self._failure

    def pod(self, name):
        """The pod of that name that this node holds, or None."""
        return next((pod for pod in list(self._pods.values()) if pod.name == name), None)

    def kill(self, name, number=signal.SIGKILL):
        """Signals a pod's processes. Its restart policy decides what follows."""
        assert self.pod(name).signal(number), f"nothing runs in {name}"

    def _run(self):
        try:
            while not self._stopping.wait(0.2):
                self._sync_pods()
                self._sync_dns()
        except Exception as failure:
            self._failure = failure

    def _sync_pods(self):
        listed = {pod["metadata"]["uid"]: pod for pod in self.namespace.pods().values()}
        for uid in self._pods.keys() - listed.keys():
            self._pods.pop(uid).remove()
        for uid, document in listed.items():
            try:
                self._sync_pod(uid, document)
            except ApiError as error:
                if error.status not in (404, 409):  # it, or its ConfigMap, is not there just now
                    raise

    def _sync_pod(self, uid, document):
        if "nodeName" not in document["spec"]:
            self._schedule(document)
        elif document["spec"]["nodeName"] == self.name:
            if uid not in self._pods:
                self._pods[uid] = Pod(self, document, str(POD_SUBNET[next(_serial)]))
            self._pods[uid].sync(document)

    def _schedule(self, document):
        name = document["metadata"]["name"]
        if not self.unschedulable:
            binding = {"metadata": {"name": name}, "target": {"kind": "Node", "name": self.name}}
            self.namespace.api("POST", f"pods/{name}/binding", binding)
        elif not document["status"].get("conditions"):
            condition = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
            status = {"conditions": [condition | {"message": self.unschedulable}]}
            self.namespace.api("PATCH", f"pods/{name}/status", {"status": status})

    def _sync_dns(self):
        headless = "endpointslices?labelSelector=service.kubernetes.io/headless"
        slices = self.namespace.api("GET", headless, group="apis/discovery.k8s.io/v1")["items"]
        records = "".join(sorted(record for each in slices for record in _records(each)))
        if records != self._records.read_text():
            self._records.write_text(records)
            self._dns.send_signal(signal.SIGHUP)


def _records(endpoint_slice):
    metadata = endpoint_slice["metadata"]
    service = metadata["labels"]["kubernetes.io/service-name"]
    domain = f"{service}.{metadata['namespace']}.svc.cluster.local"
    for endpoint in endpoint_slice.get("endpoints") or []:
        if endpoint["conditions"].get("ready"):
            own_name = f"{endpoint['hostname']}.{domain} " if "hostname" in endpoint else ""
            yield f"{endpoint['addresses'][0]} {own_name}{domain}\n"


@pytest.fixture
def node(namespace, processes, tmp_path_factory):
    with Node(namespace, tmp_path_factory.mktemp("node"), processes) as running:
        yield running
