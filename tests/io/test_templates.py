import json

import numpy as np
import pytest

from marine_perception.errors import InputError
from marine_perception.io.templates import MAX_BYTES, load_templates, save_templates, template_path
from marine_perception.messages import Templates

GOOD = {"format_version": 1, "vessel": "bravo", "views": {"port": [[9, 1, 0.5]]}}


def test_templates_come_back_as_saved(tmp_path):
    xyz = np.random.default_rng(0).normal(20, 1, (30, 3)).astype(np.float32)
    saved = Templates("../Åland 1", xyz, np.repeat(np.int32([0, 3]), [10, 20]))
    save_templates(template_path(tmp_path, saved.vessel), saved)
    (path,) = tmp_path.iterdir()
    loaded = load_templates(path)
    assert (loaded.vessel, loaded.view.tolist()) == (saved.vessel, saved.view.tolist())
    assert loaded.xyz == pytest.approx(xyz, abs=1e-4)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_by_a_windows_editor_reads_the_same(tmp_path, encoding):
    (tmp_path / "t").write_text(json.dumps(GOOD, indent=2), encoding, newline="\r\n")
    assert load_templates(tmp_path / "t").xyz.tolist() == [[9, 1, 0.5]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a template file"),
        ("[1]", "not a template file"),
        ({"format_version": 2}, "template format 2"),
        ({"vessel": 7}, "'vessel'"),
        ({"views": {}}, "'views'"),
        ({"views": {"top": [[1, 2, 3]]}}, "bow, port, stern, starboard"),
        *(({"views": {"bow": rows}}, "view 'bow'") for rows in ([], [[1, 2]], [[1, 2, None]], [[1, 2, 3], [1]], "x")),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    (tmp_path / "t").write_text(content if isinstance(content, str) else json.dumps(GOOD | content))
    with pytest.raises(InputError, match=message):
        load_templates(tmp_path / "t")


def test_missing_and_huge_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="cannot read"):
        load_templates(tmp_path / "t")
    (tmp_path / "t").write_bytes(bytes(MAX_BYTES + 1))
    with pytest.raises(InputError, match="too large"):
        load_templates(tmp_path / "t")
