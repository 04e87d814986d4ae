"""Makes calls with Google's Python client, and prints the list of their outcomes.

Standard input is a list of ["API.COLLECTION.METHOD", arguments]. An outcome is {"pages": [...]},
with one page for a call that is no listing, or {"status", "error"}.
"""

import functools
import json
import sys

from google_api import pages, service
from googleapiclient.errors import HttpError


@functools.cache
def collection_at(api, *path):
    collection = service(api, {"compute": "v1", "tpu": "v2"}[api])
    for name in path:
        collection = getattr(collection, name)()
    return collection


def outcome(name, arguments):
    *path, method = name.split(".")
    collection = collection_at(*path)
    try:
        if hasattr(collection, f"{method}_next"):
            return {"pages": list(pages(collection, method, **arguments))}
        return {"pages": [getattr(collection, method)(**arguments).execute()]}
    except HttpError as error:
        return {"status": error.status_code, "error": json.loads(error.content)["error"]}


if __name__ == "__main__":
    print(json.dumps([outcome(*call) for call in json.load(sys.stdin)]))
