"""A text file that ends in a whole line, whenever its writer stops."""

import mmap
from pathlib import Path


class LineFile:
    """Each line is one unbuffered write, and is taken back if the disk fills. `ending` always follows the last line.

    The mode is "x" for a new file, "w" to replace one, or "a" to go on after its last whole line.
    """

    def __init__(self, path: Path, mode: str, ending: str = "") -> None:
        resumed = mode == "a" and path.exists()
        self._file = path.open("r+b" if resumed else "wb" if mode == "w" else "xb", buffering=0)
        self._ending = ending.encode()
        self.size = self._whole_size() if resumed and path.stat().st_size else 0
        """In bytes, without the ending."""
        if resumed:
            self._end()

    def write(self, line: str) -> None:
        data = f"{line}\n".encode()
        rest = data + self._ending
        try:
            self._file.seek(self.size)
            while rest:
                rest = rest[self._file.write(rest) :]
        except BaseException:
            self._end()
            raise
        self.size += len(data)

    def close(self) -> None:
        self._file.close()

    def _whole_size(self) -> int:
        with mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            size = content.rfind(b"\n") + 1
            return size - len(self._ending) * (content[size - len(self._ending) : size] == self._ending)

    def _end(self) -> None:
        self._file.seek(self.size)
        self._file.write(self._ending)
        self._file.truncate()
