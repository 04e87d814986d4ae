"""Usage: hang_plain.py PIPE RANK

Needs no framework. That rank reads its batch from a named pipe, and the others wait at a barrier.
"""

import os
import socket
import sys
import threading
import time

pipe, culprit = sys.argv[1], int(sys.argv[2])
rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
master = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])


def serve_barrier():
    with socket.create_server(("", master[1])) as server:
        for peer, _ in [server.accept() for _ in range(size)]:
            peer.close()


def connect():
    while True:
        try:
            return socket.create_connection(master)
        except ConnectionRefusedError:
            time.sleep(0.05)


def barrier():
    with connect() as server:
        server.recv(1)


def load_batch():
    with open(pipe) as batches:
        return batches.read()


if rank == 0:
    threading.Thread(target=serve_barrier).start()
if rank == culprit:
    load_batch()
barrier()
