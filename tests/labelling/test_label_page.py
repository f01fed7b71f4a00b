import html
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from label_scenes import THINGS, proposal

from marine_perception.labelling import pictures
from marine_perception.labelling.matching import match, present_rows
from marine_perception.labelling.names import read_names
from marine_perception.labelling.page import write_page

VESSEL = '</script><img src=x>, "$data"'
USER = """<script>
const hit = (key, code) => document.body.dispatchEvent(new KeyboardEvent("keydown", {key, code, bubbles: true}));
hit("Enter"); hit("ArrowDown"); hit("9", "Digit9"); hit("4", "Digit4"); hit("z"); hit("a");
const [offsetX, offsetY] = chart.toScreen([5, 12]);
chart.canvas.setPointerCapture = () => {};
chart.canvas.onpointerdown({offsetX, offsetY}); chart.canvas.onpointerup({offsetX, offsetY}); hit("2", "Digit2");
document.body.append(make("pre", {}, names.csv()));
</script></body>"""


def test_keys_and_a_click_make_a_names_file_that_finds_the_same_things(tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("needs chromium")
    found, page = replace(proposal(tmp_path), vessels=[VESSEL]), tmp_path / "label.html"
    write_page(page, present_rows(match([], found), found), found, pictures.draw(found))
    text = page.read_text(encoding="utf-8")
    assert not re.search(r"https?:|<img|<link|@import|url\(", text)
    page.write_text(text.replace("</body>", USER), encoding="utf-8")
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--enable-logging=stderr", "--dump-dom"]
    command = [browser, *flags, "--window-size=1400,860", f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    assert "CONSOLE" not in done.stderr
    (tmp_path / "names.csv").write_text(html.unescape(done.stdout.split("<pre>")[1].split("</pre>")[0]), "utf-8")
    rows = read_names(tmp_path / "names.csv")
    named = match(rows, found).named
    assert [(each.kind, each.numbers) for each in named] == [
        ("sphere_buoy", [1]),
        ("other", [3]),
        ("cylinder_buoy", []),
    ]
    assert named[2].marks[0][1].xy == pytest.approx(THINGS["missed buoy"][0], abs=0.05)
    assert {row.vessel for row in rows} == {VESSEL}
