"""Ways in which a step fails."""

import math
from dataclasses import dataclass, replace

from aws_emulator.api import refusal, service_of
from aws_emulator.wire import ApiError, Reply


@dataclass
class Fault:
    """Spoils `times` requests for an action or a path, after letting `skip` of them pass."""

    step: str | None  # None for every step
    kind: str  # error, throttle, close, cut, half, page or hang; see README.md
    skip: int = 0
    times: float = math.inf
    instance: object = None  # spoils only this Instance's metadata service

    def strikes(self, request, instance):
        if self.step not in (None, request.step):
            return False
        if self.instance and self.instance is not instance:
            return False
        self.skip -= 1
        return -self.times <= self.skip < 0

    def spoil(self, request, reply):
        """What is sent in place of `reply`. None closes the connection."""
        service = service_of(request)
        match self.kind:
            case "error" if service:
                return refusal(
                    request, ApiError(500, "InternalError", "An internal error occurred")
                )
            case "error":
                return Reply(status=500)
            case "throttle" if service == "ec2":
                error = ApiError(503, "RequestLimitExceeded", "Request limit exceeded.")
                return refusal(request, error)
            case "throttle" if service:
                return refusal(request, ApiError(400, "Throttling", "Rate exceeded"))
            case "throttle":
                return Reply(status=429)
            case "cut":
                return replace(reply, cut=True)
            case "half":
                return replace(reply, body=reply.body[: len(reply.body) // 2])
            case "page":
                return Reply(b"<html><body>Please sign in to this network.</body></html>")
            case "close" | "hang":
                return None
        raise ValueError(f"there is no fault {self.kind}")
