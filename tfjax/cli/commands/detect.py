"""Finds the events in recordings of any length, and writes path,start,end,label,probability, in seconds.

    tfjax detect MODEL AUDIO...
    tfjax detect model night.wav --format=audacity --out=night.txt
    tfjax detect model season/ --out=events.csv --resume --clock --summary=summary
    arecord -f cd | tfjax detect model -

`tfjax scenes` helps to choose --threshold.
"""

import collections
import contextlib
import dataclasses
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from absl import flags
from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli import listening
from tfjax.cli.batch import Inputs
from tfjax.cli.outputs import output_file
from tfjax.cli.summaries import claim_summary, write_summary
from tfjax.errors import InputError
from tfjax.files import is_stream, open_text, remove, write_text
from tfjax.inference.archives import model_digest, search_archive
from tfjax.inference.classifier import Classifier, load
from tfjax.inference.detection import require_detector
from tfjax.inference.searching import Found, Search
from tfjax.progress import log
from tfjax.reports.events import CLOCK_COLUMNS, FORMATS, EventTable
from tfjax.reports.resuming import Plan, ResumableTable, journal_of, plan
from tfjax.reports.tables import print_rows
from tfjax.runtime.devices import Devices
from tfjax.runtime.hosts import on_first_process
from tfjax.runtime.runs import require_unused
from tfjax.text import printable

STDIN = "-"
FILE_FLAGS = ("resume", "devices", "multihost", "coordinator", "processes", "process_id")


def define_threshold(values: FlagValues) -> None:
    text = "The least probability of an event. Lower finds more events, and more false ones. Default: each label's own."
    flags.DEFINE_float("threshold", None, text, 0, 1, flag_values=values)


def define(values: FlagValues) -> None:
    shared.define_output(values, "The file to write. Default: standard output.")
    text = "Go on with the table in --out, or start it: search only the files that are new, changed or unfinished."
    flags.DEFINE_bool("resume", False, text, flag_values=values)
    text = "csv, an audacity label track, a raven selection table or a dcase event list."
    flags.DEFINE_enum("format", FORMATS[0], FORMATS, text, flag_values=values)
    text = "Add each event's date and time, from a start such as 20260412_053000 in the file's name or its BWF header."
    flags.DEFINE_bool("clock", False, text, flag_values=values)
    text = "A folder for the counts by class, file and hour, as tables and a plot."
    flags.DEFINE_string("summary", None, text, flag_values=values)
    define_threshold(values)
    shared.define_channel(values)
    listening.define_raw(values)
    shared.define_devices(values)
    shared.define_hosts(values)


def main(values: FlagValues, MODEL: str, AUDIO: str, *more: str) -> int:
    live = STDIN in (AUDIO, *more)
    if live and more:
        raise InputError("- reads standard input, and takes no other audio beside it")
    _require_fitting_flags(values, live)
    return _listen(values, MODEL) if live else _search(values, MODEL, [AUDIO, *more])


def _require_fitting_flags(values: FlagValues, live: bool) -> None:
    for name in FILE_FLAGS if live else listening.RAW_FLAGS:
        if values[name].present and values[name].value is not False:
            raise InputError(f"--{name} does not apply to {'standard input' if live else 'files'}")
    if values.clock and values.format not in CLOCK_COLUMNS:
        raise InputError(f"--format={values.format} has no column for --clock; {' and '.join(CLOCK_COLUMNS)} have")
    if values.resume and values.overwrite:
        raise InputError("choose one of --resume and --overwrite")
    if values.resume and (not values.out or is_stream(Path(values.out))):
        raise InputError("--resume needs a file as --out")
    if values.multihost and not values.out:
        raise InputError("--multihost needs --out")


def _listen(values: FlagValues, model: str) -> int:
    with contextlib.closing(listening.open_stdin(values)) as inlet:
        out = _claim_outputs(values, [Path("/dev/stdin")], model)
        classifier = _load(values, model, Devices(1))
        listening.warm_up(classifier)
        with listening.ending_on_signal(inlet):
            search, events = listening.listen(classifier, inlet, values)
            if out and not is_stream(out):
                remove(journal_of(out))
                write_text(out, "")
            _write(values, _layout(values, classifier), out, [(search, events)])
            if values.summary:
                write_summary(Path(values.summary), [search], classifier)
    if search.error:
        raise InputError(search.error)
    return int(search.damaged)


def _search(values: FlagValues, model: str, sources: list[str]) -> int:
    classifier = _load(values, model, dataclasses.replace(shared.start_devices(values), alone=True))
    layout = _layout(values, classifier)
    begun = on_first_process(lambda: _begin(values, model, sources, classifier))
    if not begun:  # This is another host, which only helps.
        collections.deque(search_archive(classifier, [], values.threshold, values.channel), maxlen=0)
        return 0
    inputs, table, (done, left) = begun
    for search in done:
        if search.damaged:
            log.warning("%s: damaged, as an earlier run found", printable(search.path))
        _report(values, search, inputs)

    def found() -> Iterator[Found]:
        for search, events in search_archive(classifier, left, values.threshold, values.channel):
            yield search, events
            _report(values, search, inputs)

    if table:
        searches = table.write(done, found(), inputs.files)
    else:
        searches = _write(values, layout, Path(values.out) if values.out else None, found())
    if values.summary and not all(search.error for search in searches):
        write_summary(Path(values.summary), searches, classifier)
    if values.multihost:
        log.info("The events are in %s", shared.located(Path(values.out)))
    return inputs.status


def _begin(
    values: FlagValues, model: str, sources: list[str], classifier: Classifier
) -> tuple[Inputs, ResumableTable | None, Plan]:
    """Lists the files, claims the outputs, and finds what is left to do."""
    inputs = Inputs(sources)
    out = _claim_outputs(values, inputs.files, model)
    table = None
    if out and not is_stream(out):
        settings = {f"--{name}": values[name].value for name in ("format", "clock", "threshold", "channel")}
        table = ResumableTable(out, _layout(values, classifier), {"the model": model_digest(classifier), **settings})
    done, left = plan(table.saved(), inputs.files) if table and values.resume else Plan([], inputs.files)
    if values.format == "audacity" and (count := len(done) + len(left)) > 1:
        raise InputError(f"--format=audacity describes one recording, and {count} were given")
    return inputs, table, Plan(done, left)


def _load(values: FlagValues, model: str, devices: Devices) -> Classifier:
    classifier = load(model, devices)
    require_detector(classifier, values.threshold)
    return classifier


def _layout(values: FlagValues, classifier: Classifier) -> EventTable:
    return EventTable(values.format, classifier.sample_rate / 2, values.clock, values.channel)


def _claim_outputs(values: FlagValues, inputs: list[Path], model: str) -> Path | None:
    if values.summary:
        claim_summary(values, inputs, model)
    if not values.out:
        return None
    new = not (values.overwrite or values.resume)
    values["overwrite"].value = True  # A table that is resumed is checked against its journal instead.
    out = output_file(values, inputs, model)
    if new and not is_stream(out):
        require_unused(out, "; --resume goes on with it" if journal_of(out).exists() else "")
    return out


def _report(values: FlagValues, search: Search, inputs: Inputs) -> None:
    if search.damaged:
        inputs.damaged(Path(search.path))
    if search.error:
        inputs.fail(InputError(search.error))
    elif values.clock and not search.began:
        log.warning("%s: no start time in its name or header, so its clock stays empty", printable(search.path))


def _write(values: FlagValues, layout: EventTable, out: Path | None, found: Iterable[Found]) -> list[Search]:
    """Writes a table that cannot be resumed. Gives the searches with their events, where a summary needs them."""
    searches = []

    def kept() -> Iterator[Found]:
        for search, events in found:
            searches.append(search)
            yield search, search.keeping(events) if values.summary else events

    if out or layout.form != "csv":
        with open_text(out, "a") if out else contextlib.nullcontext(sys.stdout) as file:
            layout.write(file, kept())
    else:
        print_rows(layout.header, layout.rows(kept()))
    return searches
