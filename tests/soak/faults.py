"""What can happen to a host. Each fault returns what mends it, if healing the network does not."""

import os
import signal

from components.network import GATEWAY
from support.job import is_alive, with_helpers


def kill_worker(trial, host):
    for each in trial.job.workers():
        if each.host == host.name and is_alive(each.pid):
            trial.signal(each.pid, signal.SIGKILL)


def kill_agent(trial, host):
    trial.job.kill(host.name)
    return lambda: trial.job.start(host)


def stop_agent(trial, host):
    trial.job.agents[host.name].terminate()

    def restart():
        trial.job.status(host.name)
        trial.job.start(host)

    return restart


def crash_host(trial, host):
    """Nothing is left to say farewell."""
    host.cut()
    for pid in reversed(with_helpers(trial.job.agents[host.name])):
        trial.signal(pid, signal.SIGKILL)
    return kill_agent(trial, host)


def freeze_agent(trial, host):
    agent = trial.job.agents[host.name]
    os.kill(agent.pid, signal.SIGSTOP)
    return lambda: agent.send_signal(signal.SIGCONT)


def cut(_, host):
    host.cut()


def drop_all(trial, host):
    host.drop(trial.peers_of(host))


def reject_all(trial, host):
    host.reject(trial.peers_of(host))


def drop_one_way(trial, host):
    inward = trial.chance.random() < 0.5
    host.drop(trial.peers_of(host), inward=inward, outward=not inward)


def drop_one_link(trial, host):
    host.drop([trial.chance.choice(trial.peers_of(host))])


def reject_one_link(trial, host):
    host.reject([trial.chance.choice(trial.peers_of(host))])


def lose_etcd(_, host):
    host.drop([GATEWAY])


def slow_down(trial, host):
    host.slow_down(trial.chance.choice(["8kbit", "32kbit", "256kbit"]))


# These lose no knowledge. A host that dies at the very end may take its success with it.
PASSING = [
    freeze_agent,
    cut,
    drop_all,
    reject_all,
    drop_one_way,
    drop_one_link,
    reject_one_link,
    lose_etcd,
    slow_down,
]
ALL = [kill_worker, kill_agent, stop_agent, crash_host, *PASSING]
