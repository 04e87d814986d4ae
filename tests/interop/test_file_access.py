"""`watch --output` on a file that is somebody else's. Giving files away takes root."""

import os
import shutil
import struct
import tempfile
from pathlib import Path

import pytest
from support.processes import run

KIM, LEE, TEAM = 4001, 4002, 4100
ACL, DEFAULT_ACL = "system.posix_acl_access", "system.posix_acl_default"


def acl_with_reader(user):
    """Linux's form of `u::rw,u:USER:r,g::-,m::r,o::-`."""
    entries = [(0x01, 6, -1), (0x02, 4, user), (0x04, 0, -1), (0x10, 4, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)


@pytest.fixture
def folder(roster):
    """A folder that every user can reach and write to, with a copy of the command."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o777)
        shutil.copy(roster.path, name)
        yield Path(name)


def kims_file(folder, mode):
    path = folder / "cluster.json"
    path.touch()
    os.chown(path, KIM, TEAM)
    path.chmod(mode)
    return path


def publish(roster, path, **user):
    """Runs a watcher until it has written once, and returns what it said."""
    flags = ["--output", path, "--until-change", "--expect-fingerprint", "0" * 16]
    done = run([path.with_name("roster"), "watch", "static:a", *flags], env=roster.env(), **user)
    assert "a:2222" in path.read_text()
    return done.stderr


def access(path):
    status = path.stat()
    return status.st_uid, status.st_gid, status.st_mode & 0o7777


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o2750])
@pytest.mark.parametrize("through_link", [False, True])
def test_root_keeps_owner_group_and_mode(roster, folder, mode, through_link):
    path, link = kims_file(folder, mode), folder / "link"
    link.symlink_to(path.name)
    assert "warning" not in publish(roster, link if through_link else path)
    assert access(path) == (KIM, TEAM, mode)


def test_an_access_list_is_kept_and_none_is_gained(roster, folder):
    path = kims_file(folder, 0o640)
    os.setxattr(folder, DEFAULT_ACL, acl_with_reader(KIM))
    publish(roster, path)
    assert ACL not in os.listxattr(path)
    os.setxattr(path, ACL, acl_with_reader(LEE))
    publish(roster, path)
    assert os.getxattr(path, ACL) == acl_with_reader(LEE)


def test_a_teammate_keeps_the_group_and_is_told_of_the_owner(roster, folder):
    path = kims_file(folder, 0o660)
    said = publish(roster, path, user=LEE, group=LEE, extra_groups=[TEAM])
    assert access(path) == (LEE, TEAM, 0o660)
    assert f"now belongs to {LEE}:{TEAM}" in said


def test_the_teams_rights_pass_to_no_other_group(roster, folder):
    path = kims_file(folder, 0o2664)
    publish(roster, path, user=LEE, group=LEE, extra_groups=[])
    assert access(path) == (LEE, LEE, 0o644)
