"""Joins the services to their ports, with the faults, the delay and the log."""

import contextlib
import threading
from dataclasses import replace
from email.utils import formatdate

from aws_emulator import api, metadata
from aws_emulator.listener import Listener
from aws_emulator.world import World


class AwsEmulator(contextlib.ExitStack):
    """Serves from threads of this process until the `with` block ends."""

    def __init__(self, tls=None):
        super().__init__()
        self.world = World()
        self.key = self.world.issue("user")
        self.faults = []
        self.delay = 0  # seconds before each reply
        self.replay = False  # a repeated request gets its first reply again, unchecked
        self.requests = []
        self.lock = threading.Lock()  # held while a request reads the world
        self._replies = {}
        self._metadata = {}
        self._closed = threading.Event()
        self.callback(self._closed.set)
        self.api = self._listen(self._answer_api, tls)
        self.container_url = self.api.url + metadata.CONTAINER_PATH

    def metadata(self, instance):
        """The Listener of an instance's own metadata service."""
        if instance.id not in self._metadata:
            self._metadata[instance.id] = self._listen(
                lambda request: metadata.answer_instance(self.world, instance, request),
                instance=instance,
            )
        return self._metadata[instance.id]

    def env(self, instance=None):
        """The variables of a user with a key and a region, or of a process on `instance`."""
        variables = {"AWS_ENDPOINT_URL": self.api.url}
        if not instance:
            return variables | self.key.variables() | {"AWS_DEFAULT_REGION": self.world.region}
        return variables | {
            "AWS_EC2_METADATA_DISABLED": "false",
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": self.metadata(instance).url,
        }

    def steps(self):
        """The action or path of each request so far."""
        return [each.step for each in self.requests]

    def secrets(self):
        """All that no log may show."""
        world = self.world
        keys = [text for key in world.keys.values() for text in (key.secret, key.token) if text]
        return [*keys, *world.metadata_tokens, world.web_token, world.container_token]

    def _listen(self, answer, tls=None, instance=None):
        listener = Listener(lambda request: self._serve(answer, request, instance), tls)
        self.callback(listener.close)
        return listener

    def _answer_api(self, request):
        if request.path == metadata.CONTAINER_PATH:
            return metadata.answer_container(self.world, request)
        if not self.replay:
            return api.answer(self.world, request)
        if request.body not in self._replies:
            self._replies[request.body] = api.answer(self.world, request)
        return self._replies[request.body]

    def _serve(self, answer, request, instance):
        with self.lock:
            self.requests.append(request)
            reply = answer(request)
            striking = [each for each in self.faults if each.strikes(request, instance)]
        fault = next(iter(striking), None)
        self._closed.wait(None if fault and fault.kind == "hang" else self.delay)
        if fault:
            reply = fault.spoil(request, reply)
        if reply is None:
            return None
        request.status = reply.status
        date = formatdate(self.world.now(), usegmt=True)
        return replace(reply, headers=reply.headers | {"Date": date})
