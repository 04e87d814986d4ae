"""Reads the keys that tell an instance of its end through botocore. A failed one is null."""

import json
import os

from botocore.utils import IMDSFetcher

KEYS = [
    "spot/instance-action",
    "events/maintenance/scheduled",
    "autoscaling/target-lifecycle-state",
    "events/recommendations/rebalance",
]
FETCHER = IMDSFetcher(timeout=30, base_url=os.environ["AWS_EC2_METADATA_SERVICE_ENDPOINT"] + "/")


def read(key):
    try:
        token = FETCHER._fetch_metadata_token()
        return FETCHER._get_request(f"latest/meta-data/{key}", None, token).text
    except FETCHER._RETRIES_EXCEEDED_ERROR_CLS:
        return None


print(json.dumps([read(key) for key in KEYS]))
