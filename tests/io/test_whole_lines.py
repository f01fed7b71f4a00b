import subprocess
import sys

FILL = """
import pathlib, resource, sys
from marine_perception.io.whole_lines import LineFile
resource.setrlimit(resource.RLIMIT_FSIZE, (250, 250))
file = LineFile(pathlib.Path(sys.argv[1]), "x", ending=sys.argv[2])
while True:
    file.write("x" * 99)
"""


def test_a_line_that_the_disk_cannot_take_is_taken_back(tmp_path):
    for name, ending in (("plain", ""), ("ended", "]\n")):
        filled = subprocess.run([sys.executable, "-Bc", FILL, tmp_path / name, ending], capture_output=True, text=True)
        assert "File too large" in filled.stderr
        assert (tmp_path / name).read_text() == ("x" * 99 + "\n") * 2 + ending
