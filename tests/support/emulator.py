"""Runs the emulator of Google's services. tests/emulator/README.md describes its scenarios."""

import http.client
import json
import subprocess


class EmulatorError(Exception):
    """The emulator did not start, or refused a control call."""


class Emulator:
    """One emulator process. It ends on close(), or with the process that started it."""

    def __init__(self, binary, scenario=None):
        self._process = subprocess.Popen(
            [str(binary), "--until-stdin-closes"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        line = self._process.stdout.readline()
        if not line:
            raise EmulatorError(f"{binary} exited with status {self._process.wait()}")
        started = json.loads(line)
        self.http_url = started["http"]
        self.https_url = started["https"]
        self.host = started["host"]
        self.ca_file = started["ca_file"]
        self.token = started["token"]
        self.project = self.zone = None
        self.apply(scenario)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Stops the emulator. Raises if it crashed, or a sanitizer objected."""
        self._process.stdin.close()
        self._process.stdout.close()
        try:
            status = self._process.wait(timeout=30)
        finally:
            self._process.kill()
        if status != 0:
            raise EmulatorError(f"the emulator exited with status {status}")

    def control(self, method, path, body=None):
        """Any call of the control API; `path` is what follows /emulator/."""
        connection = http.client.HTTPConnection(self.host, timeout=60)
        try:
            connection.request(method, f"/emulator/{path}", json.dumps(body or {}))
            reply = connection.getresponse()
            text = reply.read().decode(errors="replace")
        finally:
            connection.close()
        if reply.status != 200:
            raise EmulatorError(text)
        return json.loads(text)

    def apply(self, scenario=None, /, **more):
        """Adds to the scenario, or changes it."""
        self._send_scenario("POST", scenario, more)

    def reset(self, scenario=None, /, **more):
        """Forgets the scenario and the request log, then applies the one given."""
        self._send_scenario("PUT", scenario, more)

    def _send_scenario(self, method, scenario, more):
        defaults = self.control(method, "scenario", {**(scenario or {}), **more})
        self.project, self.zone = defaults["project"], defaults["zone"]

    def fault(self, **fault):
        self.apply(faults=[fault])

    def requests(self):
        return self.control("GET", "requests")

    def clear_requests(self):
        self.control("DELETE", "requests")

    def vms(self):
        """The name, zone, status, ip and metadata of every VM."""
        return self.control("GET", "vms")

    def metadata(self, vm):
        return self.control("GET", f"metadata/{vm}")

    def credentials(self, **options):
        """The contents of a new credential file."""
        return self.control("POST", "credentials", options)

    def host_of(self, vm):
        """The host:port of a new listener, whose metadata server is that of `vm`."""
        return self.control("POST", "listeners", {"vm": vm})["host"]

    def https_url_with(self, certificate):
        """The URL of a new listener with a wrong_host, expired or untrusted certificate."""
        return self.control("POST", "listeners", {"certificate": certificate})["url"]

    def env(self, *, vm=None, https=False, token=True):
        """The variables that point roster and Google's clients here, and nowhere else.

        `vm` is the VM that the client runs on. Without `token`, it must find credentials itself.
        """
        url = self.https_url if https else self.http_url
        metadata_host = self.host_of(vm) if vm else self.host
        variables = {
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE": f"{url}/compute/v1/",
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_TPU": f"{url}/",
            "CLOUDSDK_API_ENDPOINT_OVERRIDES_IAMCREDENTIALS": f"{url}/",
            "CLOUDSDK_AUTH_TOKEN_HOST": f"{url}/token",
            "CLOUDSDK_CORE_CHECK_GCE_METADATA": "false",
            "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING": "true",
            "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": "true",
            "GCE_METADATA_HOST": metadata_host,
            "GCE_METADATA_ROOT": metadata_host,
            "GCE_METADATA_IP": metadata_host,
            "TPU_SKIP_MDS_QUERY": "1",
        }
        if token:
            variables["CLOUDSDK_AUTH_ACCESS_TOKEN"] = self.token
        if https:
            for name in (
                "SSL_CERT_FILE",
                "REQUESTS_CA_BUNDLE",
                "HTTPLIB2_CA_CERTS",
                "CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE",
            ):
                variables[name] = self.ca_file
        return variables
