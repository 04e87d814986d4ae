"""Requests, replies and errors, and the Query protocol's way with lists and XML."""

import itertools
import time
from dataclasses import dataclass, field
from functools import cached_property
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape


@dataclass
class Request:
    method: str
    target: str
    headers: dict  # with names in lower case
    body: bytes
    key: object = None  # the Key that signed it, once that is checked
    status: int = 0  # of the reply, once there is one

    @property
    def path(self):
        return self.target.partition("?")[0]

    @cached_property
    def form(self):
        text = self.body.decode() or self.target.partition("?")[2]
        return dict(parse_qsl(text, keep_blank_values=True))

    @property
    def step(self):
        """Its action, or else its path."""
        return self.form.get("Action", self.path)


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False  # the connection closes halfway through the body


class ApiError(Exception):
    def __init__(self, status, code, message):
        super().__init__(message)
        self.status, self.code, self.message = status, code, message


def numbered(form, pattern):
    """The values of a list whose names are like `InstanceId.{}`."""
    names = map(pattern.format, itertools.count(1))
    return [form[name] for name in itertools.takewhile(form.__contains__, names)]


def xml(value, item):
    """Elements for a dict, leaving out None, and elements named `item` for a list."""
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else ((item, each) for each in value)
        inner = ((name, xml(each, item)) for name, each in pairs if each is not None)
        return "".join(f"<{name}>{text}</{name}>" if text else f"<{name}/>" for name, text in inner)
    if isinstance(value, bool):
        return str(value).lower()
    return escape(str(value), {'"': "&quot;", "'": "&apos;"})


def timestamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
