"""Times `roster resolve` on Auto Scaling groups, beside `aws ec2 describe-instances`.

Whole processes, against the emulator with 20 ms added to each request. A first run renders the
replies, and the timed runs get them from memory. `tests/bench/run ec2` runs it, isolated, on an
optimised build.
"""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from aws_emulator import AwsEmulator
from support.components import component
from support.environment import clean_environment
from support.processes import run

ROSTER = [Path(os.environ["ROSTER_BUILD"], "examples/cli/roster"), "resolve", "ec2:g"]
ROSTER += ["--format=hostnames"]
AWS = [component("aws") / "bin/aws", "ec2", "describe-instances", "--output=text"]
AWS += ["--filters", "Name=tag:aws:autoscaling:groupName,Values=g"]
AWS += ["--query=Reservations[].Instances[].PrivateIpAddress"]


def measure(label, command, size, runs):
    """Prints a row, and returns the median seconds, the requests and the peak MiB."""
    with AwsEmulator() as aws, tempfile.TemporaryDirectory() as home:
        wanted = sorted(each.ip for each in aws.world.add(size, group="g"))
        aws.delay, aws.replay = 0.020, True
        env = clean_environment(home, aws.env())
        run(command, env=env, timeout=600)
        run(["/usr/bin/time", "-f", "%M", "-o", f"{home}/peak", *command], env=env, timeout=600)
        mebibytes = int(Path(home, "peak").read_text()) / 1024
        seconds = []
        for _ in range(runs):
            aws.requests.clear()
            start = time.perf_counter()
            output = subprocess.check_output(command, env=env, text=True)
            seconds.append(time.perf_counter() - start)
            assert sorted(output.split()) == wanted
    median = statistics.median(seconds)
    print(f"| {label} | {median:.3f} | {len(aws.requests)} | {mebibytes:.0f} |")
    return median, len(aws.requests), mebibytes


def main():
    print("| Work | Seconds | API requests | Peak MiB |\n|---|--:|--:|--:|")
    ours, requests, _ = measure("1,000 instances, roster", ROSTER, 1000, 15)
    theirs, _, _ = measure("1,000 instances, aws", AWS, 1000, 5)
    _, _, mebibytes = measure("10,000 instances, roster", ROSTER, 10000, 7)
    print("\n| Figure | Measured | Target |\n|---|--:|--:|")
    print(f"| Requests for 1,000 instances | {requests} | at most 3 |")
    print(f"| Times as fast as aws | {theirs / ours:.1f} | at least 15 |")
    print(f"| Peak MiB at 10,000 | {mebibytes:.1f} | under 30 |")


if __name__ == "__main__":
    main()
