"""EC2, Auto Scaling, STS and the credential endpoints, on loopback. See README.md."""

from aws_emulator.emulator import AwsEmulator
from aws_emulator.faults import Fault

__all__ = ["AwsEmulator", "Fault"]
