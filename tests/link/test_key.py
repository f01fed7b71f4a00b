"""The fleet key: made once, kept private, read however it was copied, and never shown."""

import pytest
from scenes import PAIR, assert_locked, run, seconds

from marine_perception.cli.main import main
from marine_perception.errors import SettingsError
from marine_perception.fleet import Vessel
from marine_perception.io.parameters import load_parameters, write_settings
from marine_perception.link.key import exposure, read_key, station_key, write_key
from marine_perception.settings import Link, Settings


@pytest.fixture
def path(tmp_path):
    write_key(tmp_path / "fleet.key")
    return tmp_path / "fleet.key"


def test_the_command_makes_a_private_file_once_and_prints_settings_that_work(tmp_path, capsys):
    path = tmp_path / "new: folder" / "fleet.key"
    assert main(["key", str(path)]) == 0
    key, printed = read_key(path), capsys.readouterr().out
    assert len(key) == 32 and key.hex() not in printed and path.stat().st_mode & 0o777 == 0o600
    assert main(["key", "--out", str(path)]) == 1
    assert "never overwritten" in capsys.readouterr().err and read_key(path) == key
    (tmp_path / "a.yaml").write_text(printed[printed.index("link:") :].replace("ADDRESS", "192.0.2.1"))
    assert station_key(load_parameters([tmp_path / "a.yaml"]).settings("a").link) == key


def test_a_dangling_link_is_not_written_through(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(SettingsError, match="never overwritten"):
        write_key(tmp_path / "link")


@pytest.mark.parametrize("form", ["\ufeff{}\r\n", "\n\n  {}\t \n\n", "{}", "{}\u00a0\r", "{0:.50}\r\n{1}"])
def test_a_key_survives_editors_and_mail(path, form):
    key, text = read_key(path), path.read_text().strip()
    path.write_bytes(form.format(text, text[50:]).encode())
    assert read_key(path) == key


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda text: text[:-9].encode(), "cut short"),
        (lambda text: (text * 2).encode(), "text added"),
        (lambda text: text.replace("-1-", "-2-").encode(), "format 2"),
        (lambda text: text.encode("utf-16"), "UTF-8"),
        (lambda text: b"", "does not hold"),
    ],
)
def test_a_damaged_key_is_refused_without_being_quoted(path, change, cause):
    secret = read_key(path).hex()[:8]
    path.write_bytes(change(path.read_text()))
    with pytest.raises(SettingsError, match=cause) as refusal:
        read_key(path)
    assert secret not in str(refusal.value)


@pytest.mark.parametrize(
    "line", ["link.key_file: {}", "link.peers: [{}]", "{}", "link.key_file: [{}]", "link.budget_kbps: {}", "{}: 1"]
)
def test_a_key_pasted_into_parameters_is_refused_without_being_quoted(path, line):
    path.with_name("a.yaml").write_text(line.format(path.read_text().strip()))
    with pytest.raises(SettingsError) as refusal:
        load_parameters([path.with_name("a.yaml")]).settings("a")
    assert read_key(path).hex()[:8] not in str(refusal.value)


def test_stored_settings_hold_only_the_files_name(path):
    write_settings(path.with_name("settings.yaml"), {"a": Settings(link=Link(key_file=str(path)))})
    stored = path.with_name("settings.yaml").read_text()
    assert "fleet.key" in stored and read_key(path).hex() not in stored


def test_peers_need_a_key_but_a_replay_does_not():
    with pytest.raises(SettingsError, match="marine-perception key"):
        Vessel("alpha", Settings(link=Link(peers=("192.0.2.1",))))
    with pytest.raises(SettingsError, match="shore station needs"):
        station_key(Link())
    assert run(PAIR.stream[:80], Settings(link=Link(peers=("192.0.2.1",), key_file="/left/on/board")))


@pytest.mark.parametrize(
    "peer", ["bravo.local", "192.0.2.1, 192.0.2.2", "192.0.2.1:7400", "::1", "0.0.0.0", "224.0.0.1"]
)
def test_a_peer_is_one_ipv4_address(peer):
    with pytest.raises(SettingsError, match="IPv4"):
        Link(peers=(peer,))


def test_a_key_that_others_can_read_gives_a_warning(path):
    assert not exposure(Link(key_file=str(path)))
    path.chmod(0o644)
    assert "chmod 600" in exposure(Link(key_file=str(path)))


def test_vessels_of_a_users_own_program_cooperate_under_a_key(path):
    vessels, frames = {name: Vessel(name, Settings(link=Link(key_file=str(path)))) for name in ("alpha", "bravo")}, []
    for name, _, reading in (each for each in PAIR.stream if seconds(each[1]) < 3.5):
        for frame in vessels[name].push(reading):
            frames.append(frame)
            for packet in frame.messages["outbox"].packets:
                assert read_key(path) not in packet.payload
                vessels["bravo" if name == "alpha" else "alpha"].receive(packet)
    assert_locked(PAIR, frames, after_s=3.0)
