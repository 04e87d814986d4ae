"""EC2's filters."""

import re

from aws_emulator.wire import ApiError, numbered

WILDCARDS = {"*": ".*", "?": ".?"}


def _pattern(value):
    pieces = re.findall(r"\\.|.", value, re.DOTALL)
    return "".join(WILDCARDS.get(each) or re.escape(each[-1]) for each in pieces)


def _reader(name):
    if name.startswith("tag:"):
        return lambda instance: instance.all_tags().get(name.removeprefix("tag:"))
    if name == "instance-state-name":
        return lambda instance: instance.state
    if name == "instance-id":
        return lambda instance: instance.id
    raise ApiError(400, "InvalidParameterValue", f"The filter '{name}' is invalid")


def matching(instances, form):
    """Those that have one of the values of each filter."""
    for number, name in enumerate(numbered(form, "Filter.{}.Name"), 1):
        values = numbered(form, f"Filter.{number}.Value.{{}}")
        if len(values) > 200:
            raise ApiError(400, "FilterLimitExceeded", "The maximum number of filter values is 200")
        wanted, read = re.compile("|".join(map(_pattern, values)), re.DOTALL), _reader(name)
        instances = [i for i in instances if read(i) is not None and wanted.fullmatch(read(i))]
    return instances
