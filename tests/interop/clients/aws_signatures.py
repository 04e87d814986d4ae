"""Signs recorded requests with botocore, and prints each one's Authorization header.

The input is a JSON list of {url, body, type, date, service, region, key}.
"""

import json
import sys
from datetime import datetime
from unittest import mock

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials


def authorization(url, body, type, date, service, region, key):
    request = AWSRequest("POST", url, {"Content-Type": type}, body.encode())
    moment = datetime.strptime(date, "%Y%m%dT%H%M%SZ")
    with mock.patch("botocore.auth.get_current_datetime", return_value=moment):
        SigV4Auth(Credentials(*key), service, region).add_auth(request)
    return request.headers["Authorization"]


json.dump([authorization(**each) for each in json.load(sys.stdin)], sys.stdout)
