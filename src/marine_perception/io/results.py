"""The folder that a run leaves."""

from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from marine_perception.errors import InputError
from marine_perception.io.parameters import write_settings
from marine_perception.io.result_lines import RESULTS, line_text, read_results, result_line
from marine_perception.io.templates import SUFFIX, save_templates, template_path
from marine_perception.io.whole_lines import LineFile
from marine_perception.messages import Templates
from marine_perception.outputs.geojson import TrackFile
from marine_perception.report.page import write_page
from marine_perception.report.playback import Playback
from marine_perception.settings import Settings

if TYPE_CHECKING:
    from marine_perception.fleet import Frame
    from marine_perception.outputs.bag import ResultsBag

__all__ = ["BAG", "REPORT", "RESULTS", "SETTINGS", "TEMPLATES", "TRACKS", "Recorder", "read_results", "result_line"]

REPORT, SETTINGS, TEMPLATES, TRACKS, BAG = "report.html", "settings.yaml", "templates", "tracks.geojson", "results_bag"
_BAG_FILES = "metadata.yaml", f"{BAG}.mcap"


class Recorder:
    """Writes a run's folder: its settings, each line as it is made, and on leaving the report and learned templates.

    Nothing is touched before the first frame, so a run that fails on its input leaves earlier results as they were.
    With `resume` it goes on after a recorder that died, and its report shows only what follows.
    """

    def __init__(
        self,
        out_dir: Path | str,
        overwrite: bool = False,
        settings: Mapping[str, Settings] | None = None,
        *,
        resume: bool = False,
        bag: bool = False,
    ) -> None:
        self._settings, self._with_bag = settings or {}, bag
        self._folder, self._mode = Path(out_dir), "a" if resume else "w" if overwrite else "x"
        self._files: ExitStack | None = None
        self._bag: ResultsBag | None = None
        self._playback = Playback()
        self._learned: dict[str, Templates] = {}
        if self._folder.exists() and not self._folder.is_dir():
            raise InputError(f"{self._folder} is a file; results need a folder")
        names = RESULTS, REPORT, *([SETTINGS] if settings else []), TRACKS, BAG
        earlier = [*(self._folder / name for name in names), *(self._folder / TEMPLATES).glob(f"*{SUFFIX}")]
        if self._mode == "x" and (found := next((path for path in earlier if path.exists()), None)):
            raise InputError(f"{found} exists; choose another folder, or ask to overwrite it (--overwrite)")
        if foreign := [path for path in (self._folder / BAG).glob("*") if path.name not in _BAG_FILES]:
            raise InputError(f"{foreign[0]} is no part of a run's bag; move it, or choose another folder")

    def __enter__(self) -> "Recorder":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None or self._files is not None:
            self.close()

    def add(self, frame: "Frame") -> None:
        """Records one scan. Only its `obstacles` message is needed; the report shows whichever others it has."""
        text = line_text(line := result_line(frame.result))
        self._open()
        self._lines.write(text)
        self._tracks.add(line, frame.result.pose)
        self._playback.add(frame.messages, frame.seconds, text)
        if self._bag:
            self._bag.add(frame.messages, text)
        if "sightings" in frame.messages:
            self._learned |= {templates.vessel: templates for templates in frame.messages["sightings"].learned}

    def close(self) -> None:
        with self._open() as steps:  # Each step runs even if another fails.
            steps.callback(self._save_templates)
            write_page(self._playback, self._folder / REPORT)

    def _open(self) -> ExitStack:
        if self._files is None:
            self._folder.mkdir(parents=True, exist_ok=True)
            with ExitStack() as files:
                self._lines = files.enter_context(closing(LineFile(self._folder / RESULTS, self._mode)))
                self._tracks = files.enter_context(closing(TrackFile(self._folder / TRACKS, self._mode)))
                self._remove_outdated()
                if self._settings:
                    write_settings(self._folder / SETTINGS, self._settings)
                if self._with_bag:
                    from marine_perception.outputs.bag import ResultsBag  # Slow to import, and seldom wanted.

                    self._bag = files.enter_context(closing(ResultsBag(self._folder / BAG, self._settings)))
                self._files = files.pop_all()
        return self._files

    def _remove_outdated(self) -> None:
        """An earlier run's report and bag must not stand beside these lines."""
        bag = self._folder / BAG
        for path in (self._folder / REPORT, *(bag / name for name in _BAG_FILES)):
            path.unlink(missing_ok=True)
        if bag.exists():
            bag.rmdir()

    def _save_templates(self) -> None:
        for vessel, templates in self._learned.items():
            (self._folder / TEMPLATES).mkdir(exist_ok=True)
            save_templates(template_path(self._folder / TEMPLATES, vessel), templates)
