"""The command against what each release took and wrote. docs/testing.md describes the folders."""

import json
import shutil
from pathlib import Path

import pytest
from support.fleet import Fleet

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/flags.txt"))
READABLE = {"--format=" + name for name in ("json", "tf-config", "cluster-def", "text")}


def lines_of(name):
    """The words of each line in that file of each release, with the file's folder."""
    for path in (release / name for release in RELEASES):
        for line in path.read_text().splitlines():
            if line and not line.startswith("#"):
                yield path.parent, line.split()


def command_lines():
    for _, words in lines_of("flags.txt"):
        if words[0] == ":":
            subcommands = words[1:]
        else:
            yield from ([each, *words] for each in subcommands)


def printed_files(wanted=lambda _: True):
    return [
        pytest.param(folder / name, arguments, id=f"{folder.parent.name}-{name}")
        for folder, (name, *arguments) in lines_of("files/printed.txt")
        if wanted(arguments)
    ]


def test_every_flag_is_still_taken(roster):
    lines = list(command_lines())
    assert lines
    for words in lines:
        # The stray flag is the last thing to be checked, and keeps the subcommand from running.
        refusal = roster(*words, "--stray", status=2).stderr
        assert "argument was not expected: --stray\n" in refusal, words


@pytest.mark.parametrize(("path", "arguments"), printed_files())
def test_each_format_prints_the_same_bytes(roster, path, arguments):
    printed = roster("resolve", *arguments, cwd=path.parent, text=False).stdout
    if "--format=env" in arguments:  # A later release may set further variables.
        printed = printed[: path.stat().st_size]
    assert printed == path.read_bytes()


@pytest.mark.parametrize(("path", "arguments"), printed_files(READABLE.intersection))
def test_a_printed_cluster_opens_with_its_fingerprint(roster, path, arguments):
    fingerprint = path.with_name(path.name.split(".")[0] + ".fingerprint").read_text().strip()
    roster("resolve", f"file:{path}", "--format=json", "--expect-fingerprint", fingerprint)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
class TestStoredFiles:
    @pytest.fixture
    def changed(self, roster, emulator, tmp_path, release):
        """A fleet as the release left it."""
        fleet = Fleet(roster, emulator, tmp_path)
        written = json.loads((release / "files/world-size.metadata.json").read_text())
        emulator.apply(vms=[{"name": name, "metadata": keys} for name, keys in written.items()])
        assert fleet.metadata() != fleet.original
        return fleet

    def test_a_host_list_opens(self, roster, release):
        opened = roster("resolve", f"file:{release}/files/slots.hosts", "--format=fingerprint")
        assert opened.stdout == (release / "files/slots.fingerprint").read_text()

    def test_a_tf_config_keeps_its_task(self, roster, release):
        stored = (release / "files/roles.tf-config.json").read_text()
        assert roster("resolve", "--format=tf-config", env={"TF_CONFIG": stored}).stdout == stored

    def test_a_watcher_keeps_the_published_ranks(self, roster, release, tmp_path):
        published = shutil.copy(release / "files/gaps.json", tmp_path)
        flags = ["--keep-ranks", "--until-change", "--expect-fingerprint", "0" * 16]
        roster("watch", "static:fir:1,oak:1", "--output", published, *flags)
        assert json.loads(Path(published).read_text()) == {"worker": {"0": "oak:1", "300": "fir:1"}}

    def test_the_metadata_keys_need_no_rewriting(self, changed):
        assert set(changed.run().results) == {"unchanged"}

    def test_a_backup_restores_the_fleet(self, changed, release):
        changed.restore(release / "files/world-size.backup.json")
        assert changed.metadata() == changed.original
