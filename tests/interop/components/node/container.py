"""One container of a pod, as a process: its command, variables, restarts and readiness."""

import contextlib
import functools
import json
import os
import re
import socket
import sys
import time
from pathlib import Path

from support.components import component
from support.environment import clean_environment
from support.processes import kill

from components.network import GATEWAY

ENTER = Path(__file__).with_name("enter.py")
RESTART_DELAY = 2  # seconds; a kubelet begins with ten


def timestamp():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def expand(text, variables):
    """Kubernetes' substitution: $(NAME) where NAME is defined, and $$ for $."""
    return re.sub(
        r"\$\$|\$\(([^)]*)\)", lambda m: "$" if m[0] == "$$" else variables.get(m[1], m[0]), text
    )


class Container:
    def __init__(self, pod, spec, restart_policy):
        self.name = spec["name"]
        self.runs = 0
        self.ready = False
        self.finished = False  # it has ended, and will not be started again
        self._pod = pod
        self._spec = spec
        self._restart_policy = restart_policy
        self._process = None
        self._state = {"waiting": {"reason": "PodInitializing"}}
        self._last_state = {}
        self._start_at = 0

    @property
    def running(self):
        return self._process is not None and self._process.poll() is None

    @property
    def succeeded(self):
        return self.finished and self._state.get("terminated", {}).get("exitCode") == 0

    def log(self, run):
        """The file with the output of one run, counted from 1."""
        return self._pod.folder / f"{self.name}-{run}.log"

    def sync(self):
        if self.running:
            self.ready = self._probe()
        elif "running" in self._state:
            self._note_exit(self._restart_policy)
        elif not self.finished and time.monotonic() >= self._start_at:
            self._start()

    def signal(self, number):
        with contextlib.suppress(ProcessLookupError):
            if self.running:
                os.killpg(self._process.pid, number)
                return True
        return False

    def stop(self):
        if "running" in self._state:
            kill(self._process)
            self._note_exit("Never")
        self.finished = True

    def status(self):
        return {
            "name": self.name,
            "image": self._spec["image"],
            "imageID": "",
            "ready": self.ready,
            "started": "running" in self._state,
            "restartCount": max(self.runs - 1, 0),
            "state": self._state,
            "lastState": self._last_state,
        }

    def _start(self):
        pod, image = self._pod, self._spec["image"]
        if re.sub(r"(:[^/@]*)?(@.*)?$", "", image) not in pod.node.images:
            message = f'failed to pull and unpack image "{image}": not found'
            self._state = {"waiting": {"reason": "ErrImagePull", "message": message}}
            return
        variables = self._variables()
        words = [expand(w, variables) for w in self._spec["command"] + self._spec.get("args", [])]
        mounts = pod.system_files | {
            mount["mountPath"]: pod.volumes[mount["name"]] / mount.get("subPath", "")
            for mount in self._spec.get("volumeMounts", [])
        }
        enter = [ENTER, json.dumps(mounts, default=str), self._spec.get("workingDir", "/")]
        self._process = pod.node.processes.start(
            pod.host.command("unshare", "--mount", sys.executable, "-I", *enter, *words),
            env=clean_environment(pod.folder, self._image_variables() | variables),
            log=self.log(self.runs + 1),
        )
        self.runs += 1
        self._state = {"running": {"startedAt": timestamp()}}

    def _note_exit(self, restart_policy):
        code = self._process.returncode
        terminated = self._state["running"] | {
            "exitCode": code if code >= 0 else 128 - code,
            "reason": "Error" if code else "Completed",
            "finishedAt": timestamp(),
        }
        self.ready = False
        self._state = {"terminated": terminated}
        if restart_policy == "Always" or (restart_policy == "OnFailure" and code):
            self._last_state = self._state
            self._state = {"waiting": {"reason": "CrashLoopBackOff"}}
            self._start_at = time.monotonic() + RESTART_DELAY
        else:
            self.finished = True

    def _probe(self):
        if "readinessProbe" not in self._spec:
            return True
        port = self._spec["readinessProbe"]["tcpSocket"]["port"]
        named = {each.get("name"): each["containerPort"] for each in self._spec.get("ports", [])}
        with socket.socket() as probe:
            probe.bind((GATEWAY, 0))
            probe.settimeout(1)
            return probe.connect_ex((self._pod.host.address, named.get(port, port))) == 0

    def _image_variables(self):
        path = f"{component('tensorflow')}/bin:/usr/local/bin:/usr/bin:/bin"
        # A ConfigMap is read-only on a real node, so Python leaves nothing in it.
        return {"PATH": path, "HOSTNAME": self._pod.host.name, "PYTHONDONTWRITEBYTECODE": "1"}

    def _variables(self):
        variables = dict(self._pod.node.namespace.kubernetes.service_variables)
        for entry in self._spec.get("env", []):
            if "valueFrom" in entry:
                variables[entry["name"]] = self._value_from(entry["valueFrom"])
            else:
                variables[entry["name"]] = expand(entry.get("value", ""), variables)
        return variables

    def _value_from(self, source):
        if key := source.get("configMapKeyRef"):
            config_map = self._pod.node.namespace.api("GET", f"configmaps/{key['name']}")
            return config_map["data"][key["key"]]
        path = source["fieldRef"]["fieldPath"]
        if entry := re.fullmatch(r"metadata\.(labels|annotations)\['(.*)'\]", path):
            return self._pod.document["metadata"].get(entry[1], {}).get(entry[2], "")
        status = {"status": {"podIP": self._pod.host.address, "hostIP": GATEWAY}}
        return functools.reduce(dict.__getitem__, path.split("."), self._pod.document | status)
