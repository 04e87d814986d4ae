"""Real PyTorch under `roster run ec2`, on an Auto Scaling group of the emulator."""

from components.frameworks import all_reduce, sums
from support.job import OBEDIENT, hosts_of


def test_an_all_reduce_works_again_after_an_instance_is_replaced(job, hosts, aws):
    job.source = "ec2"
    job.flags = ["--max-restarts=1", "--heartbeat-timeout=3", "--grace=0.5"]
    reduce_and_stay = f'"$@" >>"$JOB/sums.$ROSTER_ROUND" || exit\n{OBEDIENT}'
    job.command = ["sh", "-c", reduce_and_stay, "sh", *all_reduce("pytorch")]

    def launch(name, number):
        host = hosts.add(name)
        with aws.lock:
            (instance,) = aws.world.add(group="g", id=f"i-{number:017}", ip=host.address, lag=1)
            aws.world.groups["g"].desired = 2
        host.forward(aws.api.port)
        host.forward(aws.metadata(instance).port)
        job.variables = aws.env(instance)
        job.start(host)
        return host, instance

    def reduced_on(*names):
        workers = job.next_round(2, timeout=180)
        assert hosts_of(workers) == list(names)
        printed = (job.folder / f"sums.{workers[0].round}").read_text()
        assert sums(printed) == [f"rank {rank} on {name}: 3" for rank, name in enumerate(names)]
        return workers

    launch("oak", 2)
    fir, doomed = launch("fir", 1)
    reduced_on("fir", "oak")

    # The instance of rank 0 dies without a word, and the group notices.
    fir.cut()
    job.kill("fir")
    doomed.lifecycle, doomed.state = "Terminating", "shutting-down"
    launch("elm", 3)
    job.finish(reduced_on("elm", "oak"))
