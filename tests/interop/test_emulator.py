"""Google's own clients must find in the emulator what its scenario says."""

import http.client
import ipaddress
import json
import socket
import ssl
import urllib.request
from urllib.error import HTTPError, URLError

import pytest
from clients import ClientError, discovery_problems, gcloud, run_client

PROJECT, ZONE = "demo-project", "us-central1-a"
HERE = {"project": PROJECT, "zone": ZONE}
FLAGS = (f"--project={PROJECT}", f"--zone={ZONE}")
ZONE_PATH = f"/compute/v1/projects/{PROJECT}/zones/{ZONE}"
VM_PATH = f"{ZONE_PATH}/instances/w-0"
ENDPOINTS = [{"ipAddress": "10.9.0.2", "port": 8470}, {"ipAddress": "10.9.0.1", "port": 8470}]


@pytest.fixture(autouse=True)
def fleet(emulator):
    emulator.apply(
        groups=[{"name": "workers", "managed": True}],
        vms=[
            {"name": "w-{n}", "count": 12, "ip": "10.0.0.1", "group": "workers"},
            {"name": "w-11", "status": "TERMINATED"},
            {"name": "db", "labels": {"role": "db"}, "metadata": {"ssh-keys": "ann:key"}},
        ],
        tpus=[{"name": "pod", "node": {"networkEndpoints": ENDPOINTS}}],
        page_cap=5,
    )


def addresses(count):
    return sorted(f"{ipaddress.ip_address('10.0.0.1') + i}:8470" for i in range(count))


def calls(emulator, *wanted):
    return run_client("api_calls", env=emulator.env(), stdin=json.dumps(wanted))


def items(outcome, key="items"):
    return [item for page in outcome["pages"] for item in page.get(key, [])]


def names(outcome):
    return [item["name"] for item in items(outcome)]


def reason(outcome):
    return outcome["status"], outcome["error"]["errors"][0]["reason"]


def fetch(url, token="emulator-token", body=None, **options):
    """The status and the text of a reply."""
    headers = {
        "Authorization": f"Bearer {token}",
        "Metadata-Flavor": "Google",
        "Content-Type": "application/json",
    }
    request = urllib.request.Request(url, body and json.dumps(body).encode(), headers)
    try:
        with urllib.request.urlopen(request, **{"timeout": 10, **options}) as reply:
            return reply.status, reply.read().decode()
    except HTTPError as error:
        return error.code, error.read().decode()


def test_python_client_reads_a_regional_group_through_empty_pages_over_tls(emulator):
    other = "us-central1-b"
    emulator.apply(
        groups=[{"name": "wide", "region": "us-central1", "add": ["w-0", "w-11"]}],
        vms=[{"name": "x-{random}", "count": 7, "zone": other, "ip": "10.0.0.2", "group": "wide"}],
        empty_pages=True,
    )
    found = run_client(
        "python_members", PROJECT, "us-central1", "wide", env=emulator.env(https=True)
    )
    assert [member["address"] for member in found] == addresses(8)
    assert [member["zone"] for member in found] == [ZONE] + [other] * 7
    assert discovery_problems(emulator.requests()) == []


def test_tensorflow_resolves_a_group(emulator):
    found = run_client("tensorflow_members", PROJECT, ZONE, "workers", env=emulator.env())
    assert found == {"worker": addresses(11)}


def test_filters(emulator):
    expected = {
        'name eq "w-1.*"': ["w-1", "w-10", "w-11"],
        "name eq w-1": ["w-1"],
        "name eq '(w-2|db)'": ["db", "w-2"],
        'name eq "w-(3|10)"': ["w-10", "w-3"],
        'name eq "w-10?|d[a-c]"': ["db", "w-1", "w-10"],
        "(name eq w-1.+) (name ne w-10)": ["w-11"],
        f'name eq "{"|".join(f"w-{n}" for n in range(9, 900))}"': ["w-10", "w-11", "w-9"],
        "labels.role:*": ["db"],
        'status != RUNNING OR labels.role = "db"': ["db", "w-11"],
        "name = db OR name = w-11 AND status = TERMINATED": ["w-11"],
    }
    listings = [("compute.instances.list", {**HERE, "filter": text}) for text in expected]
    assert [names(outcome) for outcome in calls(emulator, *listings)] == list(expected.values())


def test_masks_orders_and_other_listings(emulator):
    emulator.apply(vms=[{"name": "w-late", "group": "workers", "created": False}])
    manager = {**HERE, "instanceGroupManager": "workers"}
    mask = "items(name,networkInterfaces/networkIP)"
    masked, newest, everywhere, managed, size, nodes = calls(
        emulator,
        ("compute.instances.list", {**HERE, "fields": mask}),
        ("compute.instances.list", {**HERE, "orderBy": "creationTimestamp desc"}),
        (
            "compute.instances.aggregatedList",
            {"project": "123456789012", "fields": "nextPageToken,items/*/instances(name)"},
        ),
        ("compute.instanceGroupManagers.listManagedInstances", manager),
        ("compute.instanceGroupManagers.get", {**manager, "fields": "targetSize"}),
        ("tpu.projects.locations.nodes.list", {"parent": f"projects/{PROJECT}/locations/{ZONE}"}),
    )
    assert len(masked["pages"]) == 1  # the mask dropped the token
    assert items(masked)[1] == {"name": "w-0", "networkInterfaces": [{"networkIP": "10.0.0.1"}]}
    assert names(newest) == ["db"] + [f"w-{n}" for n in range(11, -1, -1)]
    scopes = [page["items"][f"zones/{ZONE}"] for page in everywhere["pages"]]
    assert [len(scope["instances"]) for scope in scopes] == [5, 5, 3]
    assert len(managed["pages"]) == 1
    late = items(managed, "managedInstances")[-1]
    assert (late["currentAction"], "id" in late) == ("CREATING", False)
    assert size["pages"] == [{"targetSize": 13}]
    assert [node["networkEndpoints"] for node in items(nodes, "nodes")] == [ENDPOINTS]
    assert discovery_problems(emulator.requests()) == []


def test_refusals(emulator):
    emulator.apply(denied=["compute.instanceGroupManagers.get"])
    listing, invalid = "compute.instances.list", (400, "invalid")
    cases = [
        (listing, {"zone": "mars-north1-a"}, invalid),
        (listing, {"project": "other-project"}, (404, "notFound")),
        (listing, {"pageToken": "made-up"}, invalid),
        (listing, {"filter": "name eq w.*", "orderBy": "name"}, invalid),
        (listing, {"filter": "(name eq w.*) (status = RUNNING)"}, invalid),
        (listing, {"filter": "name eq '(?=w).*'"}, invalid),
        (listing, {"fields": "items(nmae)"}, (400, "invalidParameter")),
        ("compute.instances.get", {"instance": "gone"}, (404, "notFound")),
        (
            "compute.instanceGroups.listInstances",
            {"instanceGroup": "workers", "filter": "status = RUNNING"},
            invalid,
        ),
        (
            "compute.instanceGroupManagers.get",
            {"instanceGroupManager": "workers"},
            (403, "forbidden"),
        ),
        (
            "compute.instances.setMetadata",
            {"instance": "db", "body": {"fingerprint": "c3RhbGU="}},
            (412, "conditionNotMet"),
        ),
    ]
    outcomes = calls(emulator, *[(name, HERE | arguments) for name, arguments, _ in cases])
    assert [reason(outcome) for outcome in outcomes] == [case[2] for case in cases]


def test_quotas(emulator):
    emulator.apply(
        vms=[{"name": "other-{n}", "count": 10001}], quota={"requests": 3, "filtered_lists": 1}
    )
    listing = ("compute.instances.list", {**HERE, "filter": "name eq db"})
    get = ("compute.instances.get", {**HERE, "instance": "db"})
    first, second, third, fourth = calls(emulator, listing, listing, get, get)
    assert names(first) == [third["pages"][0]["name"]] == ["db"]
    for refused, metric in ((second, "filtered_list_cost_overhead"), (fourth, "reads")):
        assert reason(refused) == (403, "rateLimitExceeded")
        named = refused["error"]["details"][0]["metadata"]["quota_metric"]
        assert named == f"compute.googleapis.com/{metric}_per_region"


def tokens_for(emulator, files):
    env = emulator.env(vm="w-0", token=False) | {"NO_GCE_CHECK": "false"}
    return run_client("auth_tokens", env=env, stdin=json.dumps(files))


def test_google_auth_gets_working_tokens(emulator, tmp_path):
    key = emulator.credentials()
    external = emulator.credentials(type="external_account")
    subject = tmp_path / "subject.json"
    subject.write_text(fetch(external["credential_source"]["url"] + "&format=json")[1])
    as_json = {"type": "json", "subject_token_field_name": "id_token"}
    files = {
        "metadata server": None,
        "key": key,
        "self-signed with a scope": key | {"self_signed": "scope"},
        "self-signed with an audience": key | {"self_signed": "audience"},
        "login": emulator.credentials(type="authorized_user"),
        "external by URL": external,
        "external by file": external
        | {"credential_source": {"file": str(subject), "format": as_json}},
        "external, impersonating": emulator.credentials(
            type="external_account", impersonate="a@example.com"
        ),
        "impersonated": emulator.credentials(
            type="authorized_user", impersonate="c@example.com", delegates=["b@example.com"]
        ),
    }
    found = tokens_for(emulator, files)
    assert {name: outcome.get("error") for name, outcome in found.items()} == dict.fromkeys(files)
    for name, outcome in found.items():
        assert fetch(emulator.http_url + VM_PATH, outcome["token"])[0] == 200, name


def test_google_auth_is_refused_bad_credentials(emulator):
    other_key = emulator.credentials(email="other@example.com")["private_key"]
    wrong = emulator.credentials() | {"private_key": other_key}
    login = emulator.credentials(type="authorized_user")
    chain = emulator.credentials(
        type="authorized_user", impersonate="c@example.com", delegates=["b@example.com"]
    )
    found = tokens_for(
        emulator,
        {
            "signature": wrong,
            "self-signed": wrong | {"self_signed": "audience"},
            "login": login | {"refresh_token": "revoked"},
            "chain": chain | {"delegates": None},
        },
    )
    assert "Invalid JWT Signature" in found["signature"]["error"]
    assert fetch(emulator.http_url + VM_PATH, found["self-signed"]["token"])[0] == 401
    assert "invalid_grant" in found["login"]["error"]
    assert "iam.serviceAccounts.getAccessToken" in found["chain"]["error"]


def test_tokens_expire_and_have_scopes(emulator):
    emulator.apply(tokens={"old": {"expires_in": 0}, "reader": {"scopes": ["compute.readonly"]}})
    url = emulator.http_url + VM_PATH
    assert [fetch(url, token)[0] for token in ("old", "unknown", "reader")] == [401, 401, 200]
    status, text = fetch(f"{url}/setMetadata", "reader", {"items": []})
    assert status == 403 and "ACCESS_TOKEN_SCOPE_INSUFFICIENT" in text


def test_gcloud_lists(emulator):
    env = emulator.env()
    members = gcloud("compute", "instance-groups", "list-instances", "workers", *FLAGS, env=env)
    workers = {f"w-{n}" for n in range(12)}
    assert {member["instance"].rpartition("/")[2] for member in members} == workers
    vms = gcloud("compute", "instances", "list", f"--project={PROJECT}", env=env)
    assert {vm["name"] for vm in vms} == workers | {"db"}


def test_gcloud_adds_metadata(emulator):
    command = ("compute", "instances", "add-metadata", "db", *FLAGS)
    emulator.apply(operation_polls=2)
    gcloud(*command, "--metadata=rank=3", env=emulator.env())
    assert emulator.metadata("db") == {"ssh-keys": "ann:key", "rank": "3"}

    rival = {"vms": [{"name": "db", "metadata": {"rank": "rival"}}]}
    emulator.apply(conflict_in_operation=True, faults=[{"path": "setMetadata", "before": rival}])
    with pytest.raises(ClientError, match="fingerprint"):
        gcloud(*command, "--metadata=rank=4", env=emulator.env())
    assert emulator.metadata("db")["rank"] == "rival"


def test_googles_clients_read_the_notices_of_one_vm(emulator):
    terminates = "TERMINATE_ON_HOST_MAINTENANCE"
    doomed = {"preempted": True, "maintenance_event": terminates, "stop_state": "PENDING_STOP"}
    doomed |= {"on_host_maintenance": "TERMINATE", "maintenance_in": 3600}
    emulator.apply(vms=[{"name": "w-0", **doomed}])

    told = run_client("notice_keys", env=emulator.env(vm="w-0"))
    assert told.pop("upcoming-maintenance")["maintenance_status"] == "PENDING"
    assert list(told.values()) == ["TRUE", terminates, "TERMINATE", "PENDING_STOP"]
    spared = run_client("notice_keys", env=emulator.env(vm="w-1"))
    assert list(spared.values()) == ["FALSE", "NONE", "MIGRATE", None, "NONE"]


def test_gcloud_describes_a_tpu(emulator):
    node = gcloud("compute", "tpus", "tpu-vm", "describe", "pod", *FLAGS, env=emulator.env())
    assert (node["state"], node["networkEndpoints"]) == ("READY", ENDPOINTS)


def test_gcloud_lists_a_queued_resource(emulator):
    spec = {"multisliceParams": {"nodeCount": 2, "nodeIdPrefix": "oak"}}
    emulator.apply(queued_resources=[{"name": "q", "state": "ACCEPTED", "node_spec": spec}])
    (queued,) = gcloud("compute", "tpus", "queued-resources", "list", *FLAGS, env=emulator.env())
    assert (queued["state"], queued["tpu"]) == ({"state": "ACCEPTED"}, {"nodeSpec": [spec]})


def test_each_listener_is_its_own_vm(emulator):
    root = "/computeMetadata/v1/instance"
    assert fetch(f"{emulator.http_url}{root}/name")[0] == 404
    emulator.apply(self="db")
    assert fetch(f"{emulator.http_url}{root}/name") == (200, "db")
    url = f"http://{emulator.host_of('w-3')}{root}"
    tree = json.loads(fetch(f"{url}/?recursive=true")[1])
    assert (tree["name"], tree["networkInterfaces"][0]["ip"]) == ("w-3", "10.0.0.4")
    assert fetch(f"{url}/attributes/created-by")[1].endswith("/instanceGroupManagers/workers")
    external = f"{url}/network-interfaces/0/access-configs/0/external-ip"
    assert fetch(external) == (200, "")
    emulator.apply(external_ip_404=True)
    assert fetch(external)[0] == 404


@pytest.mark.parametrize(
    ("certificate", "complaint"),
    [("wrong_host", "mismatch"), ("expired", "expired"), ("untrusted", "local issuer")],
)
def test_bad_certificates(emulator, certificate, complaint):
    context = ssl.create_default_context(cafile=emulator.ca_file)
    assert fetch(emulator.https_url + VM_PATH, context=context)[0] == 200
    with pytest.raises(URLError, match=complaint):
        fetch(emulator.https_url_with(certificate) + VM_PATH, context=context)


@pytest.mark.parametrize(
    ("action", "symptom"),
    [
        ("reset", ConnectionResetError),
        ("close", http.client.RemoteDisconnected),
        ("truncate", http.client.IncompleteRead),
        ("stall", socket.timeout),
    ],
)
def test_a_fault_hits_only_its_request(emulator, action, symptom):
    emulator.fault(path="w-0", nth=2, action=action)
    url = emulator.http_url + VM_PATH
    assert fetch(url)[0] == 200
    with pytest.raises(symptom):
        fetch(url, timeout=0.5 if action == "stall" else 10)
    assert fetch(url)[0] == 200


def test_slow_and_endless_bodies(emulator):
    emulator.fault(body="slowly", action="trickle", interval_ms=1)
    assert fetch(emulator.http_url + VM_PATH) == (200, "slowly")
    emulator.fault(action="endless")
    with urllib.request.urlopen(emulator.http_url + VM_PATH, timeout=10) as reply:
        assert len(reply.read(1 << 20)) == 1 << 20


def test_addresses_count_up_on_every_nic(emulator):
    second = {"ip": "", "external_ipv6": "2001:db8::ff"}
    wanted = {"external_ip": "203.0.113.1", "ipv6": "fd20::1", "more_nics": [second]}
    emulator.apply(vms=[{"name": "w-{n}", "count": 2, "hostname": "{name}.example.com", **wanted}])
    env = emulator.env()
    vm = gcloud("compute", "instances", "describe", "w-1", *FLAGS, env=env)
    nic0, nic1 = vm["networkInterfaces"]
    assert (nic0["accessConfigs"][0]["natIP"], nic0["ipv6Address"]) == ("203.0.113.2", "fd20::2")
    assert nic1["ipv6AccessConfigs"][0]["externalIpv6"] == "2001:db8::100"
    assert (nic1["stackType"], vm["hostname"]) == ("IPV6_ONLY", "w-1.example.com")


def test_a_kept_alive_connection_is_reused_until_a_fault_closes_it(emulator):
    emulator.apply(faults=[{"redirect": "/elsewhere"}, {"nth": 2, "action": "close_after"}])
    connection = http.client.HTTPConnection(emulator.host, timeout=10)
    for expected in ((302, "/elsewhere"), (401, None)):
        connection.request("GET", VM_PATH)
        reply = connection.getresponse()
        reply.read()
        assert (reply.status, reply.getheader("Location")) == expected
    assert connection.sock.recv(1) == b""
    assert len({request["connection"] for request in emulator.requests()}) == 1


def test_the_quota_refills(emulator):
    emulator.apply(quota={"requests": 1, "window_ms": 50}, delay_ms=60)
    assert [fetch(emulator.http_url + VM_PATH)[0] for _ in range(3)] == [200] * 3


def test_a_repeated_request_id_is_not_executed_again(emulator):
    fingerprint = emulator.control("GET", "vms/w-0")["metadata"]["fingerprint"]
    body = {"fingerprint": fingerprint, "items": [{"key": "rank", "value": "0"}]}
    url = f"{emulator.http_url}{VM_PATH}/setMetadata"
    with_id = f"{url}?requestId=6f1c0f0e-8a53-4a8e-9d0b-2f4f5a1e7c11"
    emulator.fault(action="lose_reply")
    with pytest.raises(ConnectionResetError):
        fetch(with_id, body=body)
    assert emulator.metadata("w-0") == {"rank": "0"}
    assert [fetch(again, body=body)[0] for again in (with_id, url)] == [200, 412]


def test_the_discovery_check_finds_mistakes():
    members = f"{ZONE_PATH}/instanceGroups/workers/listInstances"
    mistakes = [
        ("GET", members, "", "no such method"),
        ("POST", f"{members}?pageSize=5", "", "unknown parameter pageSize"),
        ("POST", f"{members}?maxResults=many", "", "bad maxResults: 'many'"),
        ("POST", members, '{"instanceState": "UP"}', "body.instanceState cannot be 'UP'"),
        ("POST", members, '{"portName": "tf"}', "unknown field body.portName"),
        ("POST", f"{members}?fields=items(status,ip)", "", "unknown field items/ip in the mask"),
        ("POST", f"{members}?fields=items(status", "", "malformed field mask 'items(status'"),
    ]
    log = [{"method": m[0], "target": m[1], "body": m[2], "headers": {}} for m in mistakes]
    assert discovery_problems(log) == [f"{m[0]} {m[1]}: {m[3]}" for m in mistakes]
