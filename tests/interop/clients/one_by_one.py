"""Changes a world size the plain way: PROJECT ZONE TEMPLATE COORDINATOR CLIENT...

For each VM in turn it reads, merges, writes and waits. It prints the seconds that this took.
"""

import sys
import time
from pathlib import Path

from google_api import service

project, zone, template, *names = sys.argv[1:]
script = Path(template).read_text()
compute = service()
instances, operations = compute.instances(), compute.zoneOperations()
place = {"project": project, "zone": zone}

start = time.perf_counter()
for rank, name in enumerate(names):
    vm = instances.get(instance=name, **place).execute()
    if rank == 0:
        host = vm["networkInterfaces"][0]["networkIP"]
    keys = {item["key"]: item.get("value", "") for item in vm["metadata"].get("items", [])}
    keys["roster-rank"], keys["roster-world-size"] = str(rank), str(len(names))
    keys["roster-coordinator"] = host
    if rank > 0:
        keys["startup-script"] = script.format(
            rank_arg=rank, world_size_arg=len(names), host_arg=host, nic_arg="ens4"
        )
    body = {
        "fingerprint": vm["metadata"]["fingerprint"],
        "items": [{"key": key, "value": value} for key, value in keys.items()],
    }
    operation = instances.setMetadata(instance=name, body=body, **place).execute()
    while operation["status"] != "DONE":
        operation = operations.wait(operation=operation["name"], **place).execute()
print(time.perf_counter() - start)
