"""Pods of job controllers, on a real API server.

JobSet, LeaderWorkerSet, Volcano and Kubeflow do not run here. Each test makes the objects that one
of them would, and Kubernetes' own controllers make the pods of the Jobs and StatefulSets.
"""

import json

import pytest
from support.processes import wait_until

JOB_SET = "jobset.sigs.k8s.io/"
LWS = "leaderworkerset.sigs.k8s.io/"
KUBEFLOW = "training.kubeflow.org/"
POD = {"containers": [{"name": "main", "image": "none"}]}


@pytest.fixture
def k8s(roster, kubernetes, namespace):
    """Runs a subcommand on a selector, as the administrator."""

    def run(subcommand, selector, *flags, env=None, **options):
        words = [subcommand, f"k8s:{selector}", "--namespace", namespace.name, *flags]
        return roster(*words, env=kubernetes.env() | (env or {}), **options)

    return run


def start_pods(namespace, count):
    """Gives the pods the addresses 10.9.0.1 and up, in order of name. Returns the names."""
    wait_until(lambda: len(namespace.pods()) == count, "the pods")
    names = sorted(namespace.pods())
    for number, name in enumerate(names, 1):
        namespace.set_pod_status(name, f"10.9.0.{number}")
    return names


def jobs(k8s, selector, *flags):
    """The last number of each task's address, by job."""
    done = k8s("resolve", selector, "--format=json", *flags)
    assert done.stderr == ""
    return {
        job: [int(address.removeprefix("10.9.0.").removesuffix(":2222")) for address in tasks]
        for job, tasks in json.loads(done.stdout).items()
    }


def create_stateful_set(namespace, name, replicas, labels, *, start=0, annotations=None):
    spec = {
        "replicas": replicas,
        "ordinals": {"start": start},
        "podManagementPolicy": "Parallel",
        "selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels, "annotations": annotations}, "spec": POD},
    }
    body = {"metadata": {"name": name}, "spec": spec}
    namespace.api("POST", "statefulsets", body, group="apis/apps/v1")


def create_job_of_set(namespace, replica, part="w", replicas=2, first=0):
    """One of the two Jobs of the JobSet j, with two pods."""
    own = {
        "jobset-name": "j",
        "replicatedjob-name": part,
        "replicatedjob-replicas": str(replicas),
        "global-replicas": "2",
        "job-index": str(replica),
        "job-global-index": str(first + replica),
        "restart-attempt": "0",
    }
    marks = {JOB_SET + key: value for key, value in own.items()}
    metadata = {"labels": marks, "annotations": marks}
    spec = {"completionMode": "Indexed", "completions": 2, "parallelism": 2}
    spec["template"] = {"metadata": metadata, "spec": POD | {"restartPolicy": "OnFailure"}}
    body = {"metadata": metadata | {"name": f"j-{part}-{replica}"}, "spec": spec}
    namespace.api("POST", "jobs", body, group="apis/batch/v1")


def test_a_job_set_is_one_job_of_a_known_size(k8s, roster, kubernetes, namespace):
    selector = JOB_SET + "jobset-name=j"
    create_job_of_set(namespace, 0)
    start_pods(namespace, 2)
    flags = [f"--namespace={namespace.name}", "--wait-for=all", "--timeout=60", "--verbose"]
    waiting = roster.start("resolve", f"k8s:{selector}", *flags, env=kubernetes.env())
    assert any("2 of 4" in line for line in waiting.stderr)
    create_job_of_set(namespace, 1)
    names = start_pods(namespace, 4)
    assert "10.9.0.4" in waiting.communicate(timeout=60)[0]
    assert jobs(k8s, selector) == {"worker": [1, 2, 3, 4]}
    assert jobs(k8s, "job-name=j-w-1") == {"worker": [3, 4]}
    own = {"POD_NAME": names[2], "JOB_COMPLETION_INDEX": "0"}
    show = ["--no-meet", "--", "printenv", "RANK", "WORLD_SIZE"]
    assert k8s("exec", selector, *show, env=own).stdout == "2\n4\n"


def test_a_finished_step_is_not_waited_for_once_its_pods_are_gone(k8s, roster, namespace):
    create_job_of_set(namespace, 0, "dataset-initializer", 1)
    for name in start_pods(namespace, 2):
        namespace.api("PATCH", f"pods/{name}/status", {"status": {"phase": "Succeeded"}})
    namespace.kubectl("wait", "--for=condition=Complete", "job/j-dataset-initializer-0")
    namespace.kubectl("delete", "pods", "--all")
    create_job_of_set(namespace, 0, "node", 1, first=1)
    start_pods(namespace, 2)
    selector, flags = JOB_SET + "jobset-name=j", ["--wait-for=all", "--timeout=30"]
    assert jobs(k8s, selector, *flags) == {"worker": [1, 2]}

    namespace.allow("list", "pods")
    namespace.allow("get", "jobs")
    done = roster("resolve", f"k8s:{selector}", *flags, env=namespace.in_cluster())
    assert "2 tasks" in done.stdout


def test_each_group_of_a_leader_worker_set_is_a_job(k8s, namespace):
    name, size = {LWS + "name": "m"}, {LWS + "size": "3"}
    create_stateful_set(namespace, "m", 2, name | {LWS + "worker-index": "0"}, annotations=size)
    for group in "01":
        labels = name | {LWS + "group-index": group}
        create_stateful_set(namespace, f"m-{group}", 2, labels, start=1, annotations=size)
    for pod in start_pods(namespace, 6):
        # What the webhook adds from the pod's name.
        key = "group-index" if pod.count("-") == 1 else "worker-index"
        namespace.api("PATCH", f"pods/{pod}", {"metadata": {"labels": {LWS + key: pod[-1]}}})

    selector = LWS + "name=m"
    assert jobs(k8s, f"{selector},{LWS}group-index=1", "--wait-for=all") == {"worker": [4, 5, 6]}
    assert jobs(k8s, f"{selector},{LWS}worker-index=0", "--wait-for=2") == {"worker": [1, 4]}
    assert "group-index=N" in k8s("resolve", selector, status=1).stderr
    show = ["--wait-for=all", "--no-meet", "--", "printenv", "RANK", "WORLD_SIZE", "MASTER_ADDR"]
    assert k8s("exec", selector, *show, env={"POD_NAME": "m-1-2"}).stdout == "2\n3\n10.9.0.4\n"


@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        (["master", "worker", "worker"], {"worker": [1, 2, 3]}),
        (["chief", "ps", "worker", "worker"], {"chief": [1], "ps": [2], "worker": [3, 4]}),
    ],
)
@pytest.mark.parametrize(
    ("owner", "role", "index"),
    [
        (KUBEFLOW + "job-name", KUBEFLOW + "replica-type", KUBEFLOW + "replica-index"),
        ("volcano.sh/job-name", "volcano.sh/task-spec", "volcano.sh/task-index"),
    ],
    ids=["kubeflow", "volcano"],
)
def test_jobs_with_roles(k8s, namespace, owner, role, index, roles, expected):
    for place, each in enumerate(roles):
        number = str(roles[:place].count(each))
        namespace.create_pod(f"t-{each}-{number}", {owner: "t", role: each, index: number})
    start_pods(namespace, len(roles))
    assert jobs(k8s, f"{owner}=t", f"--wait-for={len(roles)}") == expected


def test_the_flags_that_the_messages_name_settle_the_indices(k8s, namespace):
    create_stateful_set(namespace, "s", 2, {"app": "s"}, start=5)
    names = start_pods(namespace, 2)
    assert "--first-index" in k8s("check", "app=s", status=1).stderr
    assert jobs(k8s, "app=s", "--first-index=5", "--wait-for=2") == {"worker": [1, 2]}

    assert "--index-label" in k8s("resolve", "app=s", "--index-label=rank", status=1).stderr
    for name, rank in zip(names, "10", strict=True):
        namespace.api("PATCH", f"pods/{name}", {"metadata": {"labels": {"rank": rank}}})
    assert jobs(k8s, "app=s", "--index-label=rank", "--wait-for=2") == {"worker": [2, 1]}


def test_a_failed_pod_is_named(k8s, namespace):
    namespace.create_pod("only", {"app": "f"})
    namespace.set_pod_status("only", "10.9.0.1", phase="Failed", ready=False)
    assert "only (Failed)" in k8s("resolve", "app=f").stderr
