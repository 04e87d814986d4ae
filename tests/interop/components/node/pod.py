"""One pod on the stand-in node: its host, its volumes, and its status."""

import base64
import time
from pathlib import Path
from signal import SIGTERM

from components.network import GATEWAY, Host
from components.node.container import Container, timestamp


class Pod:
    def __init__(self, node, document, address):
        self.node = node
        self.document = document
        self.name = document["metadata"]["name"]
        self.folder = node.folder / document["metadata"]["uid"]
        self.folder.mkdir()
        spec = document["spec"]
        self.host = Host(spec.get("hostname", self.name), address, listed=False)
        self.volumes = None
        self.system_files = self._write_system_files()
        policy = spec["restartPolicy"]
        init_policy = "Never" if policy == "Never" else "OnFailure"
        self._init = [Container(self, each, init_policy) for each in spec.get("initContainers", [])]
        self._main = [Container(self, each, policy) for each in spec["containers"]]
        self.containers = {each.name: each for each in self._init + self._main}
        self._started = timestamp()
        self._kill_at = None
        self._reported = None

    def sync(self, document):
        """Takes the pod one step towards what its document asks for."""
        self.document = document
        if "deletionTimestamp" in document["metadata"]:
            self._terminate()
            return
        if self.volumes is None:
            volumes = document["spec"].get("volumes", [])
            self.volumes = {volume["name"]: self._volume(volume) for volume in volumes}
        unfinished = [each for each in self._init if not each.succeeded]
        for container in unfinished[:1] or self._main:
            container.sync()
        self._report()

    def signal(self, number):
        """Signals every running container, and says whether there was one."""
        return sum(each.signal(number) for each in self.containers.values()) > 0

    def remove(self):
        for container in self.containers.values():
            container.stop()
        self.host.remove()

    def _terminate(self):
        metadata = self.document["metadata"]
        if self._kill_at is None:
            self._kill_at = time.monotonic() + metadata["deletionGracePeriodSeconds"]
            self.signal(SIGTERM)
        if time.monotonic() < self._kill_at and any(c.running for c in self.containers.values()):
            return
        for container in self.containers.values():
            container.stop()
        self._report()
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}}
        self.node.namespace.api("DELETE", f"pods/{self.name}", options)

    def _phase(self):
        if all(each.succeeded for each in self._main):
            return "Succeeded"
        failed_early = any(each.finished and not each.succeeded for each in self._init)
        if failed_early or all(each.finished for each in self._main):
            return "Failed"
        return "Running" if all(each.runs for each in self._main) else "Pending"

    def _report(self):
        ready = all(each.ready for each in self._main)
        conditions = {
            "PodScheduled": True,
            "Initialized": all(each.succeeded for each in self._init),
            "ContainersReady": ready,
            "Ready": ready,
        }
        status = {
            "phase": self._phase(),
            "startTime": self._started,
            "hostIP": GATEWAY,
            "hostIPs": [{"ip": GATEWAY}],
            "podIP": self.host.address,
            "podIPs": [{"ip": self.host.address}],
            "conditions": [{"type": k, "status": str(v)} for k, v in conditions.items()],
            "initContainerStatuses": [each.status() for each in self._init],
            "containerStatuses": [each.status() for each in self._main],
        }
        if status != self._reported:
            # The version keeps this from landing on a newer pod of the same name.
            metadata = {"resourceVersion": self.document["metadata"]["resourceVersion"]}
            patch = {"metadata": metadata, "status": status}
            self.node.namespace.api("PATCH", f"pods/{self.name}/status", patch)
            self._reported = status

    def _write_system_files(self):
        domain = f"{self.node.namespace.name}.svc.cluster.local"
        names = self.host.name
        if subdomain := self.document["spec"].get("subdomain"):
            names = f"{names}.{subdomain}.{domain} {names}"
        hosts, resolver = self.folder / "hosts", self.folder / "resolv.conf"
        hosts.write_text(f"127.0.0.1 localhost\n{self.host.address} {names}\n")
        resolver.write_text(
            f"nameserver {GATEWAY}\n"
            f"search {domain} svc.cluster.local cluster.local\n"
            "options ndots:5\n"
        )
        return {"/etc/hosts": hosts, "/etc/resolv.conf": resolver}

    def _volume(self, volume):
        """The folder or file on this machine that holds a volume."""
        if "hostPath" in volume:
            return Path(volume["hostPath"]["path"])
        folder = self.folder / "volumes" / volume["name"]
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in self._volume_files(volume).items():
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    def _volume_files(self, volume):
        namespace = self.node.namespace
        if "emptyDir" in volume:
            return {}
        if volume["name"].startswith("kube-api-access-"):
            return namespace.service_account_files(self.document["spec"]["serviceAccountName"])
        if "configMap" not in volume or "items" in volume["configMap"]:
            raise NotImplementedError(f"the stand-in node cannot mount {volume}")
        source = namespace.api("GET", f"configmaps/{volume['configMap']['name']}")
        binary = {k: base64.b64decode(v) for k, v in source.get("binaryData", {}).items()}
        return source.get("data", {}) | binary
