"""Usage: tensorflow_members.py PROJECT ZONE GROUP [PORT]

Prints the cluster that TensorFlow's GCEClusterResolver finds, as {"worker": [addresses]}.
"""

import json
import sys

import tensorflow as tf
from google_api import service


class MendedService:
    """TensorFlow passes `instanceGroups=` where the API wants `instanceGroup=`."""

    def __init__(self, compute):
        self._groups = compute.instanceGroups()
        self.instances = compute.instances
        self.listInstances_next = self._groups.listInstances_next

    def instanceGroups(self):
        return self

    def listInstances(self, instanceGroups, **arguments):
        return self._groups.listInstances(instanceGroup=instanceGroups, **arguments)


def resolver(project, zone, group, port="8470"):
    return tf.distribute.cluster_resolver.GCEClusterResolver(
        project, zone, group, int(port), credentials=None, service=MendedService(service())
    )


if __name__ == "__main__":
    print(json.dumps(resolver(*sys.argv[1:]).cluster_spec().as_dict()))
