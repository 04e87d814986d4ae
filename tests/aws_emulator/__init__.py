"""EC2, Auto Scaling, STS and the credential endpoints, on loopback. See README.md."""

from aws_emulator.emulator import AwsEmulator
from aws_emulator.faults import Fault
from aws_emulator.world import Event, Interruption

__all__ = ["AwsEmulator", "Event", "Fault", "Interruption"]
