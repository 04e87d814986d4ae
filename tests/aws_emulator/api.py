"""The Query protocol: finds a request's service, checks the caller, and wraps the answer."""

import uuid

from aws_emulator import autoscaling, ec2, sts
from aws_emulator.signature import signer_of
from aws_emulator.wire import ApiError, Reply, xml

# All share one address, so a request's version tells them apart.
SERVICES = {"2016-11-15": "ec2", "2011-01-01": "autoscaling", "2011-06-15": "sts"}
ACTIONS = {"ec2": ec2.ACTIONS, "autoscaling": autoscaling.ACTIONS, "sts": sts.ACTIONS}
FORM = "application/x-www-form-urlencoded"


def service_of(request):
    return SERVICES.get(request.form.get("Version"))


def _document(request, root, content, status=200):
    service = service_of(request)
    space = f"http://{service}.amazonaws.com/doc/{request.form.get('Version')}/"
    if service != "ec2":
        text = f'<{root} xmlns="{space}">\n  {xml(content, "member")}\n</{root}>\n'
        return Reply(text.encode(), status, {"Content-Type": "text/xml"})
    start = f'<{root} xmlns="{space}">' if status == 200 else f"<{root}>"
    text = f'<?xml version="1.0" encoding="UTF-8"?>\n{start}{xml(content, "item")}</{root}>'
    headers = {"Content-Type": "text/xml;charset=UTF-8", "Transfer-Encoding": "chunked"}
    return Reply(text.encode(), status, headers)


def refusal(request, error):
    """An error, in the shape of the request's service."""
    said = {"Code": error.code, "Message": error.message}
    if service_of(request) == "ec2":
        content = {"Errors": {"Error": said}, "RequestID": uuid.uuid4()}
        return _document(request, "Response", content, error.status)
    content = {"Error": {"Type": "Sender", **said}, "RequestId": uuid.uuid4()}
    return _document(request, "ErrorResponse", content, error.status)


def _admit(world, request, service):
    if request.step == "AssumeRoleWithWebIdentity":
        return
    request.key = signer_of(request, service, world)
    if f"{service}:{request.step}" not in world.denied:
        return
    # EC2's oldest form of the message, which names no permission.
    if service == "ec2":
        message = "You are not authorized to perform this operation."
        raise ApiError(403, "UnauthorizedOperation", message)
    message = (
        f"User: {sts.arn_of(request.key)} is not authorized to perform: {service}:{request.step}"
    )
    raise ApiError(403, "AccessDenied", message)


def answer(world, request):
    service, name = service_of(request), request.step
    is_form = request.method == "GET" or request.headers.get("content-type", "").startswith(FORM)
    try:
        if not is_form or name not in ACTIONS.get(service, ()):
            raise ApiError(
                400, "InvalidAction", f"The action {name} is not valid for this service."
            )
        _admit(world, request, service)
        result = ACTIONS[service][name](world, request)
    except ApiError as error:
        return refusal(request, error)
    if service == "ec2":
        content = {"requestId": uuid.uuid4(), **result}
    else:
        content = {f"{name}Result": result, "ResponseMetadata": {"RequestId": uuid.uuid4()}}
    return _document(request, f"{name}Response", content)
