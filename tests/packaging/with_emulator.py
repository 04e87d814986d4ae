"""Runs a program against a group in the emulator, over HTTPS: with_emulator.py EMULATOR PROGRAM."""

import subprocess
import sys

from support.emulator import Emulator
from support.environment import clean_environment

with Emulator(sys.argv[1]) as emulator:
    emulator.apply(
        groups=[{"name": "workers"}],
        vms=[{"name": "worker-0", "ip": "10.0.0.2", "group": "workers"}],
    )
    env = clean_environment(".", emulator.env(https=True))
    sys.exit(subprocess.run(sys.argv[2:], env=env, timeout=60, check=False).returncode)
