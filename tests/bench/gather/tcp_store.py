"""Usage: tcp_store.py CLIENTS

Prints the seconds that so many clients of PyTorch's TCPStore take to connect, and then those to
set 128 bytes each and read all. They share one process, since each would need 200 MB for its own.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

from torch.distributed import TCPStore

keys = [str(rank) for rank in range(int(sys.argv[1]))]
parts = [key.encode().ljust(128, b".") for key in keys]
server = TCPStore("127.0.0.1", 0, is_master=True, wait_for_workers=False)

with ThreadPoolExecutor(16) as pool:
    start = time.perf_counter()
    clients = list(pool.map(lambda _: TCPStore("127.0.0.1", server.port), keys))
    connected = time.perf_counter()
    list(pool.map(TCPStore.set, clients, keys, parts))
    counts = set(pool.map(lambda client: len(client.multi_get(keys)), clients))
    gathered = time.perf_counter()

assert counts == {len(keys)} and clients[-1].multi_get(keys) == parts
print(connected - start, gathered - connected)
