"""`roster run --lease` against a real etcd and a real API server, while the network is split."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from components.network import GATEWAY
from support.job import ANNOUNCE, hosts_of

# It shows that it runs until the moment it is killed.
TICKING = f"""
trap '' TERM
trap 'exit 0' USR1
{ANNOUNCE}
while :; do echo $ROSTER_ROUND $ROSTER_FINGERPRINT >>"$JOB/ticks"; sleep 0.05; done
"""

QUICK = ["--heartbeat-timeout=1.5", "--grace=0.3"]

RELEASES = sorted(
    path.parent for path in Path(__file__).parents[1].glob("release/*/files/lease.etcd.json")
)


@dataclass
class Lease:
    flag: str
    env: dict
    round: Callable[[], int]
    holder: Callable[[], str]


@pytest.fixture
def etcd_lease(etcd):
    return Lease(
        f"--lease=etcd:{etcd.url}/train",
        {},
        lambda: int(etcd.get("train/round")),
        lambda: etcd.get("train/holder"),
    )


@pytest.fixture
def k8s_lease(namespace):
    namespace.allow("get,create,update", "leases")
    return Lease(
        "--lease=k8s:train",
        namespace.in_cluster(),
        lambda: int(namespace.lease("train")["metadata"]["annotations"]["roster/round"]),
        lambda: namespace.lease("train")["spec"].get("holderIdentity", ""),
    )


@pytest.fixture(params=["etcd_lease", "k8s_lease"])
def lease(request):
    return request.getfixturevalue(request.param)


def rounds_overlapped(job):
    """Whether a worker ever ran on once one of another round had started."""
    ticks = [(int(number), name) for number, name in job.rows("ticks")]
    return any(a != b and a[0] >= b[0] for a, b in zip(ticks, ticks[1:], strict=False))


def run_a_while(job, workers):
    def count():
        return [number for number, _ in job.rows("ticks")].count(str(workers[0].round))

    enough = count() + 10 * len(workers)
    job.until(lambda: count() >= enough, "the workers to run for a while")


@pytest.fixture
def four(job, hosts):
    """Hosts of which either half is enough."""
    job.flags = [*QUICK, "--wait-for=2:4", "--settle=1", "--verbose"]
    job.script(TICKING)
    return [hosts.add(name) for name in ("oak", "fir", "elm", "ash")]


def test_without_a_lease_both_halves_run_if_a_minority_may(job, hosts, four):
    """So the next test could see it."""
    job.flags.append("--allow-minority")
    first = job.begin(*four)[0].round
    hosts.split(four[:2], four[2:])
    job.until(lambda: len({w.host for w in job.workers() if w.round > first}) == 4, "both halves")
    job.until(lambda: rounds_overlapped(job), "the overlap")


def test_two_halves_never_both_run(job, hosts, four, lease):
    job.flags.append(lease.flag)
    job.variables = lease.env
    whole = job.begin(*four)
    assert lease.round() == whole[0].round

    # Both halves reach the engine, and the loser goes on asking it.
    hosts.split(four[:2], four[2:])
    winners = job.next_round(2)
    losers = [each.name for each in four if each.name not in hosts_of(winners)]
    job.until_said(losers[0], f"for round {winners[0].round}")
    run_a_while(job, winners)
    assert lease.round() == winners[0].round == job.workers()[-1].round

    # The half that runs loses the engine too, and has to stop by its own clock.
    for each in four:
        if each.name not in losers:
            each.lose([GATEWAY])
    heirs = job.next_round(2)
    assert sorted(hosts_of(heirs)) == sorted(losers)
    assert "could not keep the lease" in job.said(winners[0].host)
    run_a_while(job, heirs)

    hosts.heal()
    whole = job.next_round(4)
    assert hosts_of(whole)[:2] == hosts_of(heirs)
    run_a_while(job, whole)
    job.finish(whole)
    assert not rounds_overlapped(job)
    assert (lease.round(), lease.holder()) == (whole[0].round, "")


def test_a_later_job_goes_on_from_the_stored_round(roster, lease):
    # A lease that was not released would outlast the test.
    flags = [lease.flag, "--heartbeat-timeout=600"]
    line = ["run", *flags, "--", "sh", "-c", "echo $ROSTER_ROUND; exit $0"]
    said = [roster(*line, status, env=lease.env, status=status).stdout for status in (3, 3, 0)]
    assert said == ["1\n", "2\n", "3\n"]


def test_hosts_that_come_after_a_success_do_not_run_the_job_again(job, hosts, lease):
    oak, fir, elm, ash = map(hosts.add, ("oak", "fir", "elm", "ash"))
    job.flags = [*QUICK, lease.flag, "--wait-for=2"]
    job.variables = lease.env
    job.list(oak, fir, elm, ash)

    def start(*pair, flags=()):
        job.agents.clear()
        for host in pair:
            job.start(host, *flags)

    start(oak, fir)
    job.finish(job.next_round(2))
    start(elm, ash)
    job.until(lambda: len(job.workers()) > 2 or job.agents["elm"].poll() is not None, "an answer")
    assert len(job.workers()) == 2 and job.statuses() == {1}, job.story()
    for name in ("elm", "ash"):
        assert re.search(r"\d{4}-\d\d-\d\dT\d\d:\d\d.*--run-id", job.said(name)), job.story()

    start(elm, ash, flags=["--run-id=again"])
    job.finish(job.next_round(2))


def outlast_holder(job, lease, holder, stored_round, expire):
    """A job waits while the record says that `holder` runs, and then counts on from its round."""
    job.source = ""
    job.flags = [*QUICK, lease.flag, "--verbose"]
    job.variables = lease.env
    job.launch("heir")
    job.until_said("heir", f'is held by "{holder}" for round {stored_round}')
    assert job.workers() == []
    expire()
    workers = job.next_round(1)
    assert workers[0].round == lease.round() == int(stored_round) + 1
    job.finish(workers)


@pytest.mark.parametrize("files", RELEASES, ids=lambda path: path.parent.name)
class TestTheRecordOfARelease:
    def test_in_etcd(self, job, etcd, etcd_lease, files):
        keys = json.loads((files / "lease.etcd.json").read_text())
        grant = etcd.etcdctl("lease", "grant", "600").stdout.split()[1]
        etcd.etcdctl("put", "train/holder", keys["train/holder"], f"--lease={grant}")
        etcd.etcdctl("put", "train/round", keys["train/round"])
        stored = keys["train/holder"], keys["train/round"]
        outlast_holder(job, etcd_lease, *stored, lambda: etcd.etcdctl("lease", "revoke", grant))

    def test_in_kubernetes(self, job, namespace, k8s_lease, files):
        record = json.loads((files / "lease.kubernetes.json").read_text())
        namespace.api("POST", "leases", record, group="apis/coordination.k8s.io/v1")
        stored = k8s_lease.holder(), k8s_lease.round()
        # Nobody renews it, so it expires after its own leaseDurationSeconds.
        outlast_holder(job, k8s_lease, *stored, lambda: None)


def test_a_second_copy_of_a_job_waits_until_the_first_has_died(job, lease):
    job.source = ""
    job.flags = [*QUICK, lease.flag, "--verbose"]
    job.variables = lease.env
    job.launch("first")
    job.next_round(1)
    job.launch("second")
    job.until_said("second", f'is held by "{lease.holder()}" for round 1')
    assert len(job.workers()) == 1
    job.kill("first")
    job.finish(job.next_round(1))


def test_a_job_pauses_while_etcd_is_down(job, hosts, etcd, etcd_lease):
    job.flags = [*QUICK, etcd_lease.flag]
    before = job.begin(hosts.add("oak"), hosts.add("fir"))
    etcd.stop()
    job.until_gone(before)
    etcd.start()
    after = job.next_round(2)
    assert (hosts_of(after), after[0].restarts) == (["oak", "fir"], 0)
    job.finish(after)


def test_etcd_with_certificates_and_a_login(roster, secure_etcd):
    env = secure_etcd.require_login("trainer", "open-sesame", "roster/")
    line = ["run", f"--lease=etcd:{secure_etcd.url}", "--run-id=train", "--"]
    line += ["sh", "-c", "echo ran$ETCDCTL_USER$ETCDCTL_PASSWORD"]
    assert roster(*line, env=env).stdout == "ran\n"
    assert secure_etcd.get("roster/train/round") == "1"
    refused = roster(*line, env=env | {"ETCDCTL_PASSWORD": "open-barley"}, status=1)
    assert refused.stdout == "" and "open-barley" not in refused.stderr

    named, key = secure_etcd.authority.sign("/CN=trainer", "extendedKeyUsage=clientAuth")
    refused = roster(*line, env=env | {"ETCDCTL_CERT": named, "ETCDCTL_KEY": key}, status=1)
    assert "without a common name" in refused.stderr


def test_a_plugin_may_be_slower_than_a_call_for_the_lease(roster, kubernetes, namespace):
    version = "client.authentication.k8s.io/v1beta1"
    status = {"token": kubernetes.admin_token}
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})
    plugin = {"apiVersion": version, "command": "sh", "args": ["-c", 'sleep 2; echo "$0"', answer]}
    env = kubernetes.env(kubernetes.write_kubeconfig({"exec": plugin}, namespace.name))
    line = [
        "run",
        "--lease=k8s:train",
        "--heartbeat-timeout=3",
        "--timeout=60",
        "--",
        "echo",
        "ran",
    ]
    assert roster(*line, env=env).stdout == "ran\n"


def test_a_missing_permission_is_named_at_once(roster, namespace):
    line = ["run", "--lease=k8s:train", "--", "echo", "ran"]
    refused = roster(*line, env=namespace.in_cluster(), status=1)
    assert refused.stdout == "" and "leases" in refused.stderr
