import json
import shutil
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from made_frames import obstacle
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader
from scenes import ALONE, MARKS, PAIR, edited, scans

from marine_perception.cli.main import main
from marine_perception.errors import InputError
from marine_perception.fleet import Vessel
from marine_perception.ingest.clouds import faulty_scan
from marine_perception.io.recording import open_recording
from marine_perception.io.results import read_results, result_line
from marine_perception.io.voyage import entries, files, writer
from marine_perception.io.voyage.writer import VoyageWriter
from marine_perception.readings import Scan, StaticTransform
from marine_perception.settings import Link, Outputs, Perception, Settings

SMALL_FILES = Settings(outputs=Outputs(record_file_mb=0.2))


def record(folder, stream=None, settings=SMALL_FILES):
    voyage = VoyageWriter(folder, "alpha", settings)
    for _, arrival_ns, reading in stream or ALONE.stream:
        voyage.add(reading, arrival_ns)
    voyage.close()
    return sorted(folder.iterdir())


def read_back(path):
    with open_recording([path]) as recording:
        return [each.stamp_ns for each in scans(recording.readings())], recording.notes


def rerun(folder, out, *words):
    assert main(["run", str(folder), "--out", str(out), *words]) == 0
    return list(read_results(out / "results.jsonl"))


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.01)
    pytest.fail("gave up waiting")


@pytest.fixture(scope="module")
def outing(tmp_path_factory):
    """Alpha's record of sailing with bravo, during which one of its scans is dropped; and what alpha answered."""
    folder, settings = tmp_path_factory.mktemp("record"), replace(SMALL_FILES, perception=Perception(headroom_m=2.0))
    voyage, vessels, lines = (
        VoyageWriter(folder, "alpha", settings),
        {n: Vessel(n, settings) for n in ("alpha", "bravo")},
        [],
    )
    hear = vessels["alpha"].hear
    stream = edited(PAIR.stream, Scan, lambda it: faulty_scan(it.stamp_ns, "dropped"), 3.0, 3.1, "alpha")
    for name, arrival_ns, reading in stream:
        vessels["alpha"].hear = lambda report, now_ns=arrival_ns: (voyage.add(report, now_ns), hear(report))
        if name == "alpha":
            voyage.add(reading, arrival_ns)
        for frame in vessels[name].push(reading):
            for packet in frame.messages["outbox"].packets:
                vessels["bravo" if name == "alpha" else "alpha"].receive(packet)
            if name == "alpha":
                voyage.add(frame.result, arrival_ns)
                lines.append(result_line(frame.result))
    voyage.close()
    return SimpleNamespace(folder=folder, lines=lines)


def tracks(lines):
    return [(line["stamp_ns"], line["status"], line.get("reasons"), line["pose"], line["obstacles"]) for line in lines]


def test_run_on_one_boats_record_reproduces_its_tracks_with_what_its_partner_saw(outing, tmp_path):
    lines = rerun(outing.folder, tmp_path / "again")
    assert tracks(lines) == tracks(outing.lines)
    assert sum("bravo" in each.get("seen_by", ()) for each in lines[-1]["obstacles"]) >= len(MARKS) - 2
    assert [line["reasons"][0] for line in lines if line["status"] == "blind"] == ["dropped"]
    assert "headroom_m: 2.0" in (tmp_path / "again/settings.yaml").read_text()
    assert "bravo" not in json.dumps(rerun(outing.folder, tmp_path / "solo", "--solo", "--end", "2"))


def test_a_window_holds_the_lines_of_the_whole_run(outing, tmp_path):
    lines = rerun(outing.folder, tmp_path, "--start", "1.5", "--end", "2026-09-21T14:13:22.500Z")
    assert tracks(lines) == tracks(outing.lines[12:22])


def test_the_files_are_capped_and_open_in_other_readers(outing):
    paths = sorted(outing.folder.iterdir())
    assert len(paths) > 2 and max(path.stat().st_size for path in paths) <= 200_000
    kept = []
    for path in paths:
        with AnyReader([path]) as bag:
            messages = [(link.topic, bag.deserialize(data, link.msgtype)) for link, _, data in bag.messages()]
        assert "/alpha/tf_static" in dict(messages)
        kept += [json.loads(message.data) for topic, message in messages if topic == "/alpha/results"]
    assert kept == outing.lines
    with paths[-1].open("rb") as file:
        (preface,) = make_reader(file).iter_metadata()
    assert len(json.loads(preface.metadata["hashes"])["water.onnx"]) == 64


def test_a_partners_tracks_come_back_as_they_were(outing):
    with open_recording([outing.folder]) as recording:
        report = next(event for _, _, event in recording.voyage.events() if hasattr(event, "tracks"))
    topic, _, data = entries.encode(replace(report, tracks=(obstacle(velocity=np.array([1.0, 2.0]), seen_by=("b",)),)))
    (track,) = entries.decode(topic, data, 0)[0].tracks
    assert (track.velocity.tolist(), track.seen_by, track.outline) == ([1, 2], ("b",), None)


def test_the_key_and_the_peers_stay_out(tmp_path):
    (tmp_path / "private.key").write_text("fleet-key-0123")
    link = Link(peers=("127.0.0.9",), key_file=str(tmp_path / "private.key"))
    (path,) = record(tmp_path / "record", ALONE.stream[:50], Settings(link=link))
    assert not any(word in path.read_bytes() for word in (b"private", b"fleet-key", b"127.0.0.9"))


@pytest.mark.parametrize("tail", [b"", bytes(4096), b"\x06" + b"\xff" * 99], ids=["cut", "zeros", "noise"])
def test_a_power_cut_costs_only_the_unfinished_tail_and_the_next_start_overwrites_nothing(tmp_path, monkeypatch, tail):
    monkeypatch.setattr(files, "_CHUNK_BYTES", 20_000)
    (path,) = record(tmp_path, settings=Settings())
    whole, _ = read_back(tmp_path)
    path.write_bytes(cut := path.read_bytes()[: path.stat().st_size // 2] + tail)
    (tmp_path / "alpha.000002.mcap").touch()
    assert record(tmp_path, settings=Settings())[-1].name == "alpha.000003.mcap" and path.read_bytes() == cut
    stamps, notes = read_back(tmp_path)
    kept = len(stamps) - len(whole)
    assert stamps == whole[:kept] + whole and kept > 0.4 * len(whole)
    assert "000002.mcap is empty" in notes[0] and "000001.mcap is cut short" in notes[1]


def test_what_was_written_can_be_read_though_the_writer_never_closes(tmp_path):
    voyage = VoyageWriter(tmp_path, "alpha", Settings())
    for _, arrival_ns, reading in ALONE.stream:
        voyage.add(reading, arrival_ns)
    wait_until(lambda: voyage._bytes_out == voyage._bytes_in)
    assert len(read_back(tmp_path)[0]) == len(scans(ALONE.stream))
    voyage.close()


def test_each_start_of_the_vessel_is_run_from_nothing(tmp_path):
    record(tmp_path / "record", ALONE.stream[:100])
    record(tmp_path / "record", ALONE.stream[:100])
    lines = tracks(rerun(tmp_path / "record", tmp_path / "out"))
    assert lines[-1][-1] and lines[: len(lines) // 2] == lines[len(lines) // 2 :]


def test_a_full_disk_pauses_the_record_and_it_goes_on_with_its_mountings(tmp_path, monkeypatch):
    free = SimpleNamespace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: free)
    monkeypatch.setattr(writer, "SYNC_S", 0.005)
    voyage = VoyageWriter(tmp_path, "alpha", Settings())
    for _, arrival_ns, reading in ALONE.stream[:100]:
        voyage.add(reading, arrival_ns)
    wait_until(lambda: voyage.lost == 100)
    assert "MB free" in voyage.fault and not list(tmp_path.iterdir())
    free.free = 10**12
    wait_until(lambda: not voyage.fault)
    voyage.add(scans(ALONE.stream)[0], 0)
    voyage.close()
    with open_recording([tmp_path]) as recording:
        assert [type(reading) for _, _, reading in recording.readings()] == [StaticTransform] * 3 + [Scan]


def test_a_disk_that_hangs_costs_entries_and_neither_time_nor_memory(tmp_path, monkeypatch):
    mended = threading.Event()
    monkeypatch.setattr(files, "check_space", lambda _: mended.wait())
    monkeypatch.setattr(writer, "MAX_WAITING_BYTES", 100_000)
    voyage = VoyageWriter(tmp_path, "alpha", Settings())
    for _, arrival_ns, reading in ALONE.stream:
        voyage.add(reading, arrival_ns)
    assert voyage.lost > len(ALONE.stream) - 30 and "too slow" in voyage.fault
    mended.set()
    voyage.close()


def test_old_files_are_deleted_only_when_asked_and_only_the_vessels_own(tmp_path):
    (other := tmp_path / "bravo.000001.mcap").write_bytes(bytes(10**6))
    paths = record(tmp_path, settings=Settings(outputs=Outputs(record_file_mb=0.1, record_total_mb=0.2)))
    assert paths.pop() == other and paths[0].name != "alpha.000001.mcap"
    assert sum(path.stat().st_size for path in paths) <= 200_000


def test_a_model_that_is_missing_or_has_changed_is_named(tmp_path):
    for name in ("water", "tracks"):
        (tmp_path / name).write_text(name)
    models = Perception(water_model=str(tmp_path / "water"), track_model=str(tmp_path / "tracks"))
    record(tmp_path / "record", ALONE.stream[:50], Settings(perception=models))
    (tmp_path / "water").unlink()
    (tmp_path / "tracks").write_text("retrained")
    changed, missing = read_back(tmp_path / "record")[1]
    assert "tracks is not the file that the vessel used" in changed and "give perception.water_model" in missing


def test_a_later_format_and_a_folder_that_cannot_be_are_refused(tmp_path, monkeypatch):
    (path,) = record(tmp_path, ALONE.stream[:50])
    with pytest.raises(InputError, match="cannot be the folder"):
        files.check_folder(path)
    monkeypatch.setattr("marine_perception.io.voyage.preface.FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="record of format 1; this release reads 0"):
        read_back(tmp_path)
