import re
import shutil
import subprocess

import pytest
from made_frames import frame

from marine_perception.io.results import Recorder

MARKUP = "</script><img src=x> $data <!--"


def write(folder, frames):
    with Recorder(folder) as recorder:
        for each in frames:
            recorder.add(each)
    return folder / "report.html"


def shown(page, fragment=""):
    """The page's body once its scripts have run in a browser, which must log nothing."""
    browser = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("needs chromium")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--enable-logging=stderr", "--dump-dom"]
    command = [browser, *flags, f"--user-data-dir={page.parent / 'profile'}", f"{page.as_uri()}#{fragment}"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    assert "CONSOLE" not in done.stderr
    return done.stdout.split("<body>")[1].split("<script")[0]


def test_the_page_needs_nothing_else_and_holds_names_as_data(tmp_path):
    text = write(tmp_path, [frame(vessel=MARKUP)]).read_text(encoding="utf-8")
    assert not re.search(r"https?:|<img|<link|@import|url\(", text)
    assert text.count("</script>") == 2


def test_a_fleet_shows_before_and_after_with_names_as_text(tmp_path):
    frames = [frame(index, vessel=name) for index in range(5) for name in ("a", "b", "c", "d", MARKUP)]
    body = shown(write(tmp_path, frames), "view=both")
    assert body.count('class="pane"') == 2
    assert "5 vessels" in body
    assert "&lt;/script&gt;&lt;img src=x&gt; $data" in body


def test_blind_does_not_read_as_clear_water(tmp_path):
    page = write(tmp_path, [frame(0, obstacles=()), frame(1, obstacles=(), status="blind", reasons=("LiDAR silent",))])
    clear, blind = shown(page, "t=0"), shown(page, "t=0.1")
    assert "No obstacles in sight" in clear
    assert "No obstacles in sight" not in blind
    assert "alpha is blind" in blind
    assert "LiDAR silent" in blind


def test_a_single_scan_with_no_pose_is_drawn_in_its_own_frame(tmp_path):
    assert "alpha: its own frame" in shown(write(tmp_path, [frame(pose=None)]))


def test_a_run_with_no_scans_says_so(tmp_path):
    assert '<p id="empty" class="notice">' in shown(write(tmp_path, []))
