"""Recordings are cut at many places. What is intact is known from the bytes, or from SQLite, not from our readers."""

import bz2
import shutil
import sqlite3
import struct
from contextlib import closing

import lz4.frame
import numpy as np
import pytest
import zstandard
from mcap.reader import make_reader
from recordings import EPOCH_NS, cloud, imu, vlp16_packets, write_bag, write_capture
from rosbags import rosbag1

from marine_perception.errors import InputError
from marine_perception.io import cdr
from marine_perception.io.recording import open_recording
from marine_perception.io.salvage.remains import MAX_MESSAGE_BYTES
from marine_perception.readings import Scan

CLOUDS = np.random.default_rng(0).uniform(1, 50, (24, 9000, 3)).astype(np.float32)
"""Ten fill a chunk."""


def voyage(clouds=CLOUDS, imus=3):
    stamps = [EPOCH_NS + index * 10**8 for index in range(len(clouds))]
    records = [("/imu", stamp + step, imu(stamp + step)) for stamp in stamps for step in range(imus)]
    return records + [("/points", stamp + 10**7, cloud(stamp, xyz)) for stamp, xyz in zip(stamps, clouds, strict=True)]


def written(tmp_path, name="bag", records=None, **options):
    bag = write_bag(tmp_path / name, records or voyage(), **options)
    return bag if bag.is_file() else next(path for path in bag.iterdir() if path.suffix != ".yaml")


def salvaged(path, clouds=CLOUDS):
    """The numbers of the scans, each of which must be as it was recorded, and the notes."""
    try:
        recording = open_recording([path])
    except InputError as error:
        return [], str(error)
    with recording:
        scans = [reading for _, _, reading in recording.readings() if isinstance(reading, Scan)]
    numbers = [(scan.stamp_ns - EPOCH_NS) // 10**8 for scan in scans]
    assert all(np.array_equal(scan.xyz, clouds[number]) for number, scan in zip(numbers, scans, strict=True))
    return numbers, "\n".join(recording.notes)


def whole_in(data):
    """A cloud's message ends with its points and `is_dense`."""
    return [number for number, xyz in enumerate(CLOUDS) if xyz[-9:].tobytes() + b"\1" in data]


def cuts(data, count=12):
    return [data[:size] for size in (*np.random.default_rng(1).integers(len(data), size=count), len(data) - 3)]


@pytest.mark.parametrize("zeros", [0, 70_000])
@pytest.mark.parametrize("name", ["bag", "one.bag"])
def test_an_mcap_or_a_ros1_bag_gives_every_scan_before_the_cut(tmp_path, name, zeros):
    file = written(tmp_path, name)
    whole = file.read_bytes()
    edge = whole.index(CLOUDS[13].tobytes()) + CLOUDS[13].nbytes
    for data in (*cuts(whole), whole[:edge], whole[: edge + 1]):
        file.write_bytes(data + bytes(zeros))
        numbers, notes = salvaged(file)
        assert numbers == whole_in(data)
        assert not numbers or "whole messages are read" in notes or len(numbers) == len(CLOUDS)
    assert "its 56 whole messages are read. Lost is what it held after 1.3 s (2026-09-21 14:13:21 UTC)" in notes


def test_a_compressed_mcap_gives_the_scans_of_its_torn_chunk_too(tmp_path):
    file = written(tmp_path, compression="STORAGE")
    whole = file.read_bytes()
    starts = [chunk.chunk_start_offset + 53 for chunk in make_reader(file.open("rb")).get_summary().chunk_indexes]
    for data in cuts(whole):
        file.write_bytes(data)
        inside = b"".join(zstandard.ZstdDecompressor().decompressobj().decompress(data[start:]) for start in starts)
        assert salvaged(file)[0] == whole_in(inside)


@pytest.mark.parametrize("compression", ["none", "lz4", "bz2"])
def test_a_ros1_bag_that_was_still_being_recorded(tmp_path, compression):
    """It has no index, and its open chunk has no length yet."""
    file = written(tmp_path, "one.bag", voyage(CLOUDS[:9]))
    with rosbag1.Reader(file) as reader:
        (chunk,) = reader.chunks.values()
    contents = file.read_bytes()[chunk.datapos :][: chunk.datasize]
    pack, unpack = {
        "none": (bytes, bytes),
        "lz4": (lz4.frame.compress, lambda data: lz4.frame.LZ4FrameDecompressor().decompress(data)),
        "bz2": (lambda data: bz2.compress(data, 1), lambda data: bz2.BZ2Decompressor().decompress(data, 10**7)),
    }[compression]

    def record(*fields):
        header = b"".join(struct.pack("<I", len(field)) + field for field in fields)
        return struct.pack("<I", len(header)) + header + bytes(4)

    head = record(b"op=\3", b"index_pos=" + bytes(8), b"conn_count=" + bytes(4), b"chunk_count=" + bytes(4))
    head += record(b"op=\5", b"compression=" + compression.encode(), b"size=" + bytes(4))
    for data in cuts(pack(contents), 2):
        (active := tmp_path / "two.bag.active").write_bytes(b"#ROSBAG V2.0\n" + head + data)
        assert salvaged(active)[0] == whole_in(unpack(data))


@pytest.mark.parametrize(("name", "compression"), [("bag", None), ("bag", "STORAGE"), ("one.bag", None)])
def test_a_ruined_chunk_costs_only_itself(tmp_path, name, compression):
    file = written(tmp_path, name, compression=compression)
    data = bytearray(file.read_bytes())
    if name == "bag":
        start = make_reader(file.open("rb")).get_summary().chunk_indexes[1].chunk_start_offset
    else:
        with rosbag1.Reader(file) as reader:
            start = sorted(reader.chunks)[1]
    data[start : start + 4096] = bytes(4096)
    file.write_bytes(data)
    numbers, notes = salvaged(file)
    assert numbers == [*range(10), *range(20, 24)]
    assert "between 0.9 s and 2.0 s" in notes


def test_a_db3_gives_the_scans_whose_pages_are_there_though_its_tree_is_not(tmp_path):
    """With this many rows, the pages that lead to the first ones come late in the file."""
    clouds = np.random.default_rng(2).uniform(1, 50, (700, 200, 3)).astype(np.float32)
    file = written(tmp_path, records=voyage(clouds), storage="sqlite3")
    for data in cuts(file.read_bytes(), 3)[:3]:
        file.write_bytes(data)
        numbers, notes = salvaged(file, clouds)
        assert numbers == [number for number, xyz in enumerate(clouds) if xyz[-9:].tobytes() + b"\1" in data]
        assert "cut short" in notes


def test_a_db3_with_large_clouds(tmp_path):
    """A row's first bytes lie in a leaf, and the rest in pages of their own."""
    file = written(tmp_path, storage="sqlite3")
    for data in cuts(file.read_bytes()):
        file.write_bytes(data)
        heads = [number for number, xyz in enumerate(CLOUDS) if xyz[:2].tobytes() in data[: len(data) // 4096 * 4096]]
        assert salvaged(file)[0] == [number for number in whole_in(data) if number in heads]


def test_a_db3_gives_what_sqlite_recovers_from_its_log_and_is_not_touched(tmp_path):
    file, crashed = written(tmp_path, records=voyage(CLOUDS[:4]), storage="sqlite3"), tmp_path / "crashed"
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=350; PRAGMA synchronous=OFF")
        for _, time_ns, message in voyage(imus=0)[4:]:
            data = bytes(cdr.typestore().serialize_cdr(message, cdr.CLOUD))
            database.execute("INSERT INTO messages VALUES (NULL, 2, ?, ?)", (time_ns, data))
        shutil.copytree(file.parent, crashed, ignore=shutil.ignore_patterns("*.yaml", "*-shm"))
    log, counts = crashed / f"{file.name}-wal", set()
    for data in (log.read_bytes(), *cuts(log.read_bytes(), 5), b""):
        log.write_bytes(data)
        before = {path: path.read_bytes() for path in crashed.iterdir()}
        numbers, _ = salvaged(crashed)
        assert {path: path.read_bytes() for path in crashed.iterdir()} == before
        copy = shutil.copytree(crashed, tmp_path / f"copy{len(data)}")
        with closing(sqlite3.connect(copy / file.name)) as database:
            (count,) = database.execute("SELECT count(*) FROM messages WHERE topic_id = 2").fetchone()
        assert numbers == list(range(count))
        counts.add(count)
    assert max(counts) == len(CLOUDS) and len(counts) > 2


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize("compression", ["FILE", "MESSAGE"])
def test_a_compressed_bag_needs_no_metadata(tmp_path, storage, compression):
    file = written(tmp_path, records=voyage(CLOUDS[:3]), storage=storage, compression=compression)
    (file.parent / "metadata.yaml").unlink()
    numbers, notes = salvaged(file.parent)
    assert numbers == [0, 1, 2] and "no metadata.yaml" in notes


def test_a_compressed_file_that_is_cut_short_and_one_whose_original_is_still_there(tmp_path):
    file = written(tmp_path, compression="FILE")
    original = zstandard.ZstdDecompressor().decompressobj().decompress(file.read_bytes())
    for data in cuts(file.read_bytes(), 3)[::-1]:
        file.write_bytes(data)
        numbers, notes = salvaged(file.parent)
        assert numbers == whole_in(zstandard.ZstdDecompressor().decompressobj().decompress(data))
    assert "of the 96 messages that its metadata lists" in notes
    file.with_suffix("").write_bytes(original)
    assert salvaged(file.parent) == (list(range(24)), "")


@pytest.mark.parametrize("zeros", [0, 5000])
@pytest.mark.parametrize("name", ["a.pcap", "a.pcapng"])
def test_a_capture_gives_every_packet_before_the_cut_and_says_so(tmp_path, name, zeros):
    packets = vlp16_packets(100)
    file = write_capture(tmp_path / name, packets)
    whole = file.read_bytes()
    for size in range(whole.index(packets[90][1]) - 55, whole.index(packets[90][1]) + 1200, 157):
        file.write_bytes(whole[:size] + bytes(zeros))
        recording = open_recording([file])
        returns = sum(len(scan.xyz) for _, _, scan in recording.readings())
        assert returns == 384 * 90
        assert "cut short" in recording.notes[0]


def test_a_message_that_unpacks_past_the_limit_is_a_blind_scan(tmp_path):
    packer = zstandard.ZstdCompressor(1).compressobj()
    bomb = b"".join(packer.compress(bytes(2**20)) for _ in range(MAX_MESSAGE_BYTES // 2**20 + 1)) + packer.flush()
    with open_recording([write_bag(tmp_path / "bag", [("/points", EPOCH_NS, (cdr.CLOUD, bomb))])]) as recording:
        ((_, _, scan),) = recording.readings()
    assert "over 268 MB" in scan.fault
