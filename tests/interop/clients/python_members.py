"""Usage: python_members.py PROJECT LOCATION GROUP [PORT]

Prints the RUNNING members of a zonal or regional group as Google's Python client finds them:
a list of {name, zone, address}, sorted by address as text.
"""

import json
import re
import sys

from google_api import pages, service


def members(project, location, group, port="8470"):
    compute = service()
    zonal = re.search(r"-[a-z]$", location)
    listing = pages(
        compute.instanceGroups() if zonal else compute.regionInstanceGroups(),
        "listInstances",
        project=project,
        instanceGroup=group,
        body={"instanceState": "RUNNING"},
        **{"zone" if zonal else "region": location},
    )
    links = {item["instance"] for page in listing for item in page.get("items", [])}
    for zone in {link.split("/")[-3] for link in links}:
        for page in pages(compute.instances(), "list", project=project, zone=zone):
            for vm in page.get("items", []):
                if vm["selfLink"] in links:
                    address = f"{vm['networkInterfaces'][0]['networkIP']}:{port}"
                    yield {"name": vm["name"], "zone": zone, "address": address}


if __name__ == "__main__":
    print(json.dumps(sorted(members(*sys.argv[1:]), key=lambda member: member["address"])))
