from marine_perception.cli.evaluate import score_files
from marine_perception.cli.main import main
from marine_perception.resources import resource


def test_the_demo_takes_a_new_folder_and_answers_every_scan(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "out/demo-1").mkdir(parents=True)
    assert main(["demo"]) == 0
    assert "false_alarms" in capsys.readouterr().out
    assert not list((tmp_path / "out/demo-1").iterdir())
    assert score_files(resource("demo/truth.jsonl"), tmp_path / "out/demo-2")["scans_unanswered"] == 0
