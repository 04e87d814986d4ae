"""Pages of EC2's listings, which have no fixed order and may be empty."""

import random
import secrets

from aws_emulator.wire import ApiError


def page_size(form, least, default, most=1000):
    if "MaxResults" not in form:
        return default
    if "InstanceId.1" in form:
        message = "The parameter instancesSet cannot be used with the parameter maxResults"
        raise ApiError(400, "InvalidParameterCombination", message)
    if not form["MaxResults"].isdigit() or not least <= int(form["MaxResults"]) <= most:
        message = f"Value ( {form['MaxResults']} ) for parameter maxResults is invalid."
        raise ApiError(400, "InvalidParameterValue", message)
    return int(form["MaxResults"])


def next_page(world, form, size, list_all):
    """A page, and the next one's token or None. Only a first page calls `list_all`."""
    question = {name: value for name, value in form.items() if name != "NextToken"}
    if "NextToken" in form:
        asked, rest, is_empty = world.pages.get(form["NextToken"], (None, [], False))
        if asked != question:
            raise ApiError(400, "InvalidPaginationToken", "The pagination token is invalid")
    else:
        found = list_all()
        rest, is_empty = random.sample(found, len(found)), world.empty_pages
    count = 0 if is_empty else min(size, world.page_size, len(rest))
    token = None
    if is_empty or count < len(rest):
        token = f"{secrets.token_hex(24)}+/=="
        world.pages[token] = (question, rest[count:], world.empty_pages and not is_empty)
    return rest[:count], token
