"""Uses credentials through google-auth.

Standard input is {NAME: credential file}; a null file stands for Application Default Credentials.
The extra key "self_signed" asks a service account for a JWT with a "scope" or an "audience".
Prints {NAME: {"token"} or {"error"}}.
"""

import json
import sys

import google.auth
import google.auth.identity_pool
import google.oauth2.credentials
import google.oauth2.service_account
from google.auth import impersonated_credentials, jwt
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.requests import Request

SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


def load(file):
    if file is None:
        return google.auth.default()[0]
    if file.get("self_signed") == "audience":
        audience = "https://compute.googleapis.com/"
        return jwt.Credentials.from_service_account_info(file, audience=audience)
    # For these two types google-auth would ignore the file's URL and call Google.
    if file["type"] == "impersonated_service_account":
        url = file["service_account_impersonation_url"]
        return impersonated_credentials.Credentials(
            load(file["source_credentials"]),
            url.rpartition("/")[2].partition(":")[0],
            SCOPES,
            delegates=file.get("delegates"),
            iam_endpoint_override=url,
        )
    if file["type"] == "authorized_user":
        user = google.oauth2.credentials.Credentials.from_authorized_user_info(file)
        return user.with_token_uri(file["token_uri"])
    if file["type"] == "external_account":
        return google.auth.identity_pool.Credentials.from_info(file, scopes=SCOPES)
    key = google.oauth2.service_account.Credentials.from_service_account_info(file, scopes=SCOPES)
    return key.with_always_use_jwt_access(file.get("self_signed") == "scope")


def outcome(file):
    try:
        credentials = load(file)
        credentials.refresh(Request())
    except GoogleAuthError as error:
        return {"error": str(error)}
    token = credentials.token
    return {"token": token.decode() if isinstance(token, bytes) else token}


if __name__ == "__main__":
    print(json.dumps({name: outcome(file) for name, file in json.load(sys.stdin).items()}))
