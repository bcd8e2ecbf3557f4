"""Writes a page on which to hear events, and to accept, reject or relabel them. It opens from disk.

    tfjax review EVENTS --out=DIR
    tfjax review night.txt --audio=night.wav --out=review

EVENTS is what `tfjax detect` wrote, in any format, or any other table of events. The page's download is annotations:
`tfjax train DATA reviewed.csv` learns from them.
"""

from pathlib import Path

from absl import flags
from absl.flags import FlagValues

from tfjax.cli import flags as shared
from tfjax.cli.outputs import matching, output_folder, protect
from tfjax.data.event_lists import read_event_list
from tfjax.errors import InputError, require_positive
from tfjax.progress import log
from tfjax.reports.review.page import INDEX, MOST_EVENTS, PAGE_FILES, remove_clips, write_clips, write_page
from tfjax.text import printable, some_of

MOVED = "If recordings have moved, --audio=FOLDER says where they are now"


def define(values: FlagValues) -> None:
    shared.define_output(values, "The folder to write.")
    text = "The folder to which the recordings have moved, or the one recording of a table that names none."
    flags.DEFINE_string("audio", None, text, flag_values=values)
    text = "The seconds to show and play before and after each event."
    flags.DEFINE_float("context", 0.5, text, 0, 30, flag_values=values)
    shared.define_channel(values)
    shared.define_label_column(values)


def main(values: FlagValues, EVENTS: str) -> int:
    require_positive(context=values.context)
    out, name = output_folder(values), printable(EVENTS)
    marks, moved, lost = read_event_list(Path(EVENTS), values.audio, values.label_column)
    marks = [mark for mark in marks if mark.is_event]
    if len(marks) > MOST_EVENTS:
        raise InputError(f"{name} lists {len(marks)} events, and a page holds {MOST_EVENTS}; split the table")
    earlier = matching(out, PAGE_FILES)
    protect(earlier, [EVENTS, *{mark.recording for mark in marks}])
    if elsewhere := [f"{file} for {written}" for file, written in moved.items() if written != file.name]:
        log.warning("Some recordings have moved, so files of their names are used: %s", some_of(elsewhere))

    damaged = list[Path]()
    cards, unread = write_clips(out, marks, values.context, values.channel, damaged.append)
    problems = [*(f"{name}: {cause}" for cause in lost), *unread]
    for problem in problems:
        log.error("%s", problem)
    if lost:
        log.info(MOVED)
    if not cards:
        remove_clips(out, {file.stem for file in earlier})
        raise InputError(f"{name} lists no events{' that can be heard' * bool(problems)}, so no page is written")
    write_page(out, Path(EVENTS).name, cards, problems)
    log.info("Open %s in a browser, to review %d events", out / INDEX, len(cards))
    return int(bool(problems or damaged))
