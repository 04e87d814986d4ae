"""Reads the keys that tell a VM of its end through google-auth. A missing one is null."""

import json

from google.auth.compute_engine import _metadata
from google.auth.transport.requests import Request

KEYS = [
    "preempted",
    "maintenance-event",
    "scheduling/on-host-maintenance",
    "shutdown-details/stop-state",
    "upcoming-maintenance",
]


def read(key):
    return _metadata.get(Request(), f"instance/{key}", return_none_for_not_found_error=True)


print(json.dumps({key: read(key) for key in KEYS}))
