"""Writes a record on a thread of its own, so that a slow, full or missing disk never holds up perception."""

import threading
from collections import deque
from pathlib import Path

from marine_perception.io.voyage import entries, files
from marine_perception.io.voyage.entries import Entry
from marine_perception.io.voyage.preface import Preface
from marine_perception.readings import Scan, StaticTransform
from marine_perception.settings import Settings

SYNC_S = 0.5
MAX_WAITING_BYTES = 200_000_000
_RETRY_SYNCS = 10
_CLOSING_S = 5.0


class VoyageWriter:
    def __init__(self, folder: Path | str, vessel: str, settings: Settings) -> None:
        self.fault = ""
        """Why nothing is being written; empty while it is."""
        self._folder, self._preface = Path(folder), Preface.of(vessel, settings)
        self._file_bytes, self._total_bytes = (
            1e6 * settings.outputs.record_file_mb,
            1e6 * settings.outputs.record_total_mb,
        )
        self._file: files.RecordFile | None = None
        self._mountings: dict[tuple[str, str], StaticTransform] = {}
        self._waiting: deque[tuple[Entry, int]] = deque()
        # Each of these counts is written by one thread only.
        self._bytes_in = self._bytes_out = self._refused = self._unwritten = self._pause = 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._work, name="voyage record", daemon=True)
        self._thread.start()

    @property
    def lost(self) -> int:
        """The entries that the disk did not take."""
        return self._refused + self._unwritten

    def add(self, entry: Entry, time_ns: int) -> None:
        """Never waits. `time_ns` is when the entry reached the vessel."""
        if self._bytes_in - self._bytes_out > MAX_WAITING_BYTES and not isinstance(entry, StaticTransform):
            self._refused += 1
            self.fault = self.fault or f"the disk of {self._folder} is too slow"
        else:
            self._bytes_in += _size(entry)
            self._waiting.append((entry, max(time_ns, 0)))

    def close(self) -> None:
        self._closing.set()
        self._thread.join(_CLOSING_S)

    def _work(self) -> None:
        last = False
        while not last:
            last = self._closing.wait(SYNC_S)
            batch = [self._waiting.popleft() for _ in range(len(self._waiting))]
            self._keep(batch, last)
            self._bytes_out += sum(_size(entry) for entry, _ in batch)

    def _keep(self, batch: list[tuple[Entry, int]], last: bool) -> None:
        """After a failure it lets some batches go by, and then tries a new file."""
        if not self._pause:
            try:
                self._write(batch, last)
                self.fault = ""
                return
            except Exception as error:  # Whatever it is, the thread must live to report it and to try again.
                self.fault, self._pause = str(error) or repr(error), _RETRY_SYNCS + 1
                if self._file:
                    self._file.abandon()
                self._file = None
        self._pause -= 1
        self._unwritten += len(batch)
        for entry, _ in batch:
            self._note_mounting(entry)

    def _write(self, batch: list[tuple[Entry, int]], last: bool) -> None:
        files.check_folder(self._folder)
        if self._file is None and self._total_bytes:
            self._make_room()
        files.check_space(self._folder)
        for entry, time_ns in batch:
            topic, msgtype, data = entries.encode(entry)
            if self._file is None or not self._file.takes(len(data)):
                self._file = self._next_file(time_ns)
            self._file.write(topic, msgtype, data, time_ns)
            self._note_mounting(entry)
        if self._file:
            (self._file.close if last else self._file.sync)()

    def _next_file(self, time_ns: int) -> files.RecordFile:
        if self._file:
            self._file.close()
            if self._total_bytes:
                self._make_room()
        file = files.RecordFile(self._folder, self._preface, time_ns, self._file_bytes)
        for mounting in self._mountings.values():
            file.write(*entries.encode(mounting), time_ns)
        return file

    def _make_room(self) -> None:
        files.make_room(self._folder, self._preface.vessel, self._total_bytes - self._file_bytes)

    def _note_mounting(self, entry: Entry) -> None:
        if isinstance(entry, StaticTransform):
            self._mountings[entry.parent, entry.child] = entry


def _size(entry: Entry) -> int:
    """Roughly, in memory."""
    return 4000 + (2 * entry.xyz.nbytes if isinstance(entry, Scan) else 0)
