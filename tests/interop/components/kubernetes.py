"""A real Kubernetes control plane: etcd, the API server and the controllers. No kubelet."""

import http.client
import itertools
import json
import secrets
import shutil
import ssl
from pathlib import Path

import pytest
from support.certificates import Authority
from support.components import component
from support.environment import clean_environment
from support.processes import Processes, run, wait_until

from components.network import GATEWAY

PORT = 6443
ETCD = "http://127.0.0.1:2379"
SERVICE_ACCOUNT = Path("/run/secrets/kubernetes.io/serviceaccount")
CONTROLLERS = (
    "job,statefulset,endpoint,endpointslice,serviceaccount,garbagecollector,namespace,"
    "root-ca-cert-publisher,ttl-after-finished"
)


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(f"HTTP {status}: {message}")
        self.status = status


class Kubernetes:
    server = f"https://127.0.0.1:{PORT}"
    service_variables = {"KUBERNETES_SERVICE_HOST": GATEWAY, "KUBERNETES_SERVICE_PORT": str(PORT)}

    def __init__(self, folder, processes):
        self._folder = folder
        self._serial = itertools.count()
        self.bin = component("kubernetes") / "bin"
        self.admin_token = secrets.token_hex(16)
        self._authority = Authority(folder)
        self.ca = self._authority.certificate
        self.certificate, self.key = self._authority.sign(
            "/CN=kubernetes", f"subjectAltName=IP:127.0.0.1,IP:{GATEWAY}"
        )
        self._tls = ssl.create_default_context(cafile=self.ca)
        self.kubeconfig = self.write_kubeconfig({"token": self.admin_token})
        self._start(processes)

    def _start(self, processes):
        log = self._folder / "control-plane.log"
        tokens = self._folder / "tokens.csv"
        tokens.write_text(f"{self.admin_token},admin,1,system:masters\n")
        etcd = [
            f"--data-dir={self._folder}/etcd",
            f"--listen-client-urls={ETCD}",
            f"--advertise-client-urls={ETCD}",
        ]
        api_server = [
            f"--etcd-servers={ETCD}",
            f"--advertise-address={GATEWAY}",
            f"--secure-port={PORT}",
            f"--tls-cert-file={self.certificate}",
            f"--tls-private-key-file={self.key}",
            f"--client-ca-file={self.ca}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.96.0.0/24",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={self.key}",
            f"--service-account-signing-key-file={self.key}",
            "--kubelet-preferred-address-types=InternalIP",
            "--watch-cache=false",  # the cache would go on serving expired page tokens
        ]
        controllers = [
            f"--kubeconfig={self.kubeconfig}",
            "--leader-elect=false",
            "--secure-port=0",
            f"--root-ca-file={self.ca}",
            f"--service-account-private-key-file={self.key}",
            f"--controllers={CONTROLLERS}",
        ]
        processes.start([self.bin / "etcd", *etcd], log=log)
        processes.start([self.bin / "kube-apiserver", *api_server], log=log)
        wait_until(lambda: self._answers("/readyz"), "the API server", timeout=120, log=log)
        processes.start([self.bin / "kube-controller-manager", *controllers], log=log)
        self._wait_for_controllers("default")

    def _answers(self, path):
        try:
            return self.api("GET", path)
        except (OSError, ApiError):
            return None

    def _wait_for_controllers(self, namespace):
        account = f"/api/v1/namespaces/{namespace}/serviceaccounts/default"
        wait_until(lambda: self._answers(account), f"the service account of {namespace}")

    def api(self, method, path, body=None):
        """One request as the administrator. PATCH is a merge patch. Raises ApiError."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.admin_token}", "Content-Type": kind}
        connection = http.client.HTTPSConnection("127.0.0.1", PORT, timeout=30, context=self._tls)
        try:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            reply = connection.getresponse()
            text = reply.read().decode()
        finally:
            connection.close()
        if reply.status >= 300:
            raise ApiError(reply.status, text)
        return json.loads(text) if "json" in reply.getheader("Content-Type", "") else text

    def env(self, kubeconfig=None):
        """The variables of a user outside the cluster: a kubeconfig, and kubectl on the PATH."""
        path = clean_environment(self._folder)["PATH"]
        return {"KUBECONFIG": str(kubeconfig or self.kubeconfig), "PATH": f"{self.bin}:{path}"}

    def kubectl(self, *args, kubeconfig=None, **options):
        env = clean_environment(self._folder, self.env(kubeconfig))
        return run([self.bin / "kubectl", *args], env=env, **options)

    def write_kubeconfig(self, user, namespace="default"):
        """A new kubeconfig whose `user` entry is the given dictionary."""
        cluster = {"server": self.server, "certificate-authority": str(self.ca)}
        context = {"cluster": "test", "user": "test", "namespace": namespace}
        document = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": user}],
            "contexts": [{"name": "test", "context": context}],
            "current-context": "test",
        }
        path = self._folder / f"kubeconfig-{next(self._serial)}"
        path.write_text(json.dumps(document, default=str))
        return path

    def client_certificate(self, user, group="system:masters"):
        """The files (certificate, key) with which `user` can log in."""
        return self._authority.sign(f"/CN={user}/O={group}", "extendedKeyUsage=clientAuth")

    def expire_page_tokens(self):
        """Compacts etcd, so that every `continue` token given so far gets HTTP 410."""
        change = {"metadata": {"annotations": {"change": str(next(self._serial))}}}
        changed = self.api("PATCH", "/api/v1/namespaces/default", change)
        revision = changed["metadata"]["resourceVersion"]
        run([self.bin / "etcdctl", f"--endpoints={ETCD}", "compact", revision])

    def new_namespace(self):
        name = f"test-{next(self._serial)}"
        self.api("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        self._wait_for_controllers(name)
        return Namespace(self, name)


class Namespace:
    """One namespace of the cluster, with shorthands for what tests do in it."""

    def __init__(self, kubernetes, name):
        self.kubernetes = kubernetes
        self.name = name

    def api(self, method, path, body=None, *, group="api/v1"):
        """A request for a path below the namespace, such as "pods/worker-0"."""
        return self.kubernetes.api(method, f"/{group}/namespaces/{self.name}/{path}", body)

    def kubectl(self, *args, **options):
        return self.kubernetes.kubectl(f"--namespace={self.name}", *args, **options)

    def pods(self):
        return {pod["metadata"]["name"]: pod for pod in self.api("GET", "pods")["items"]}

    def create_pod(self, name, labels=None, address=None, **spec):
        """A pod with more fields of its `spec`. With an address, it is marked as running."""
        spec.setdefault("containers", [{"name": "main", "image": "none"}])
        self.api("POST", "pods", {"metadata": {"name": name, "labels": labels}, "spec": spec})
        if address:
            self.set_pod_status(name, address)

    def set_pod_status(self, name, address=None, phase="Running", ready=True):
        status = {"phase": phase, "conditions": [{"type": "Ready", "status": str(ready)}]}
        if address:
            status |= {"podIP": address, "podIPs": [{"ip": address}]}
        self.api("PATCH", f"pods/{name}/status", {"status": status})

    def token(self, account="default"):
        """A new token of a service account, which may do nothing until a Role is bound to it."""
        return self.api("POST", f"serviceaccounts/{account}/token", {"spec": {}})["status"]["token"]

    def allow(self, verbs, resource, account="default"):
        """Lets a service account use `verbs`, such as "get,update", and waits until it can."""
        role = f"{account}-{verbs.replace(',', '-')}-{resource}"
        subject = f"{self.name}:{account}"
        self.kubectl("create", "role", role, f"--verb={verbs}", f"--resource={resource}")
        self.kubectl("create", "rolebinding", role, f"--role={role}", f"--serviceaccount={subject}")
        ask = [
            "auth",
            "can-i",
            verbs.split(",")[0],
            resource,
            f"--as=system:serviceaccount:{subject}",
        ]
        wait_until(lambda: self.kubectl(*ask, status=None).returncode == 0, f"the Role {role}")

    def lease(self, name):
        return self.api("GET", f"leases/{name}", group="apis/coordination.k8s.io/v1")

    def service_account_files(self, account="default"):
        ca = self.kubernetes.ca.read_text()
        return {"token": self.token(account), "ca.crt": ca, "namespace": self.name}

    def in_cluster(self, account="default"):
        """Lays out a pod's credentials in SERVICE_ACCOUNT, and returns a pod's variables.

        They name the API server by the bridge's address, so they serve on any of the hosts too.
        """
        SERVICE_ACCOUNT.mkdir(parents=True, exist_ok=True)
        for name, text in self.service_account_files(account).items():
            (SERVICE_ACCOUNT / name).write_text(text)
        return dict(self.kubernetes.service_variables)


@pytest.fixture(scope="session")
def kubernetes(bridge, tmp_path_factory):
    with Processes() as processes:
        yield Kubernetes(tmp_path_factory.mktemp("kubernetes"), processes)


@pytest.fixture
def namespace(kubernetes):
    """A new, empty namespace."""
    yield kubernetes.new_namespace()
    shutil.rmtree(SERVICE_ACCOUNT, ignore_errors=True)
