"""Makes calls with boto3, and prints each one's answer, with all of its pages, or its error's code.

The input is a JSON list of [variables, service, method, parameters].
"""

import json
import os
import sys
from unittest import mock

import botocore.session
from boto3 import Session
from botocore.config import Config
from botocore.exceptions import ClientError
from botocore.loaders import Loader

LOADER = Loader()  # shared, since reading EC2's model takes longer than all of the calls


def call(service, method, parameters):
    session = botocore.session.get_session()
    session.register_component("data_loader", LOADER)
    config = Config(retries={"total_max_attempts": 1})
    client = Session(botocore_session=session).client(service, config=config)
    try:
        if client.can_paginate(method):
            return client.get_paginator(method).paginate(**parameters).build_full_result()
        return getattr(client, method)(**parameters)
    except ClientError as failure:
        return "{Code}: {Message}".format_map(failure.response["Error"])


answers = []
for variables, *what in json.load(sys.stdin):
    with mock.patch.dict(os.environ, variables):
        answers.append(call(*what))
json.dump(answers, sys.stdout, default=str)
