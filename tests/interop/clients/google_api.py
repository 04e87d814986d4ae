"""Google's Python client, pointed where gcloud's variables point."""

import os

from google.oauth2.credentials import Credentials
from googleapiclient import discovery


def service(name="compute", version="v1"):
    return discovery.build(
        name,
        version,
        credentials=Credentials(os.environ["CLOUDSDK_AUTH_ACCESS_TOKEN"]),
        client_options={
            "api_endpoint": os.environ[f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{name.upper()}"]
        },
        static_discovery=True,
    )


def pages(collection, method, **arguments):
    request = getattr(collection, method)(**arguments)
    while request is not None:
        page = request.execute()
        yield page
        request = getattr(collection, f"{method}_next")(request, page)
