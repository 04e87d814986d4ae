"""Checks Signature Version 4."""

import calendar
import hashlib
import hmac
import re
import time
from urllib.parse import parse_qsl, quote

from aws_emulator.wire import ApiError

AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(\w+)/([^,]+), ?SignedHeaders=([^,]+), ?Signature=([0-9a-f]{64})"
)
DATE = "%Y%m%dT%H%M%SZ"
TOLERANCE = 15 * 60

# EC2 has codes of its own, and says less.
NOT_VALIDATED = (401, "AuthFailure", "AWS was not able to validate the provided access credentials")
EXPIRED = (400, "RequestExpired", "Request has expired.")


def _sha256(data):
    return hashlib.sha256(data).hexdigest()


def _signature(request, names, scope, secret):
    pairs = parse_qsl(request.target.partition("?")[2], keep_blank_values=True)
    query = sorted((quote(name, safe=""), quote(value, safe="")) for name, value in pairs)
    lines = [request.method, quote(request.path), "&".join(map("=".join, query))]
    lines += [f"{name}:{' '.join(request.headers.get(name, '').split())}" for name in sorted(names)]
    lines += ["", ";".join(sorted(names)), _sha256(request.body)]
    digest = _sha256("\n".join(lines).encode())
    key = f"AWS4{secret}".encode()
    text = "\n".join(["AWS4-HMAC-SHA256", request.headers["x-amz-date"], scope, digest])
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    return key.hex()


def signer_of(request, service, world):
    """The key that signed `request`. Raises what `service` answers to a bad signature."""

    def refuse(code, message, as_ec2=NOT_VALIDATED):
        return ApiError(*as_ec2) if service == "ec2" else ApiError(403, code, message)

    parts = AUTHORIZATION.fullmatch(request.headers.get("authorization", ""))
    date = request.headers.get("x-amz-date", "")
    if not parts or not re.fullmatch(r"\d{8}T\d{6}Z", date):
        raise refuse("MissingAuthenticationToken", "Request is missing Authentication Token")
    name, scope, signed, signature = parts.groups()
    key = world.keys.get(name)
    if not key or request.headers.get("x-amz-security-token") != key.token:
        raise refuse(
            "InvalidClientTokenId", "The security token included in the request is invalid."
        )
    if scope != f"{date[:8]}/{world.region}/{service}/aws4_request":
        raise refuse("SignatureDoesNotMatch", "Credential should be scoped to a valid region.")

    age = world.now() - calendar.timegm(time.strptime(date, DATE))
    if abs(age) > TOLERANCE:
        limit = time.strftime(
            DATE, time.gmtime(world.now() + (-TOLERANCE if age > 0 else TOLERANCE))
        )
        early = f"Signature not yet current: {date} is still later than {limit}"
        late = f"Signature expired: {date} is now earlier than {limit}"
        raise refuse("SignatureDoesNotMatch", late if age > 0 else early, EXPIRED)

    names = signed.split(";")
    needed = {"host"} | {each for each in request.headers if each.startswith("x-amz-")}
    if not needed <= set(names) or signature != _signature(request, names, scope, key.secret):
        message = "The request signature we calculated does not match the signature you provided."
        raise refuse("SignatureDoesNotMatch", message)
    if world.now() > key.expires:
        raise refuse(
            "ExpiredToken", "The security token included in the request is expired", EXPIRED
        )
    return key
