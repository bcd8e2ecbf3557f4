"""Chooses the settings that a robust recipe leaves open, from its training data."""

import collections
import dataclasses
import itertools
import math
from typing import NamedTuple, TypeVar

import numpy as np

from tfjax.data.corpus import Corpus, try_each
from tfjax.data.events import Event
from tfjax.data.recording import Recording
from tfjax.encoders.base import Encoder
from tfjax.errors import InputError
from tfjax.recipes.base import Decoding, EventRules
from tfjax.recipes.robust.config import DILATIONS, WIDTH, RobustSettings
from tfjax.recipes.robust.front_end import BandPowers
from tfjax.recipes.robust.profiles import FRAME_SECONDS, Profile, edge, event_profiles, profile
from tfjax.signal.arrays import SAMPLE_RATE
from tfjax.training.optimiser import Optimiser

EVENTS_PER_CLASS = 12  # That are listened to.
RATES = (16_000, 24_000, 32_000, 48_000, 96_000, 192_000, 384_000, 768_000)
AUDIBLE = 14_900  # In Hz. A rate of 32 kHz holds this.
HEADROOM = 1.15  # A band reaches at least so far above the middle of each class.
FAINTEST = 1e-4  # The share of a clip's power below which what stands out of it is chance.
HOPS = {0.016: 0.24, 0.008: 0.034, 0.004: 0.017, 0.002: 0.0}  # Each with the briefest events that it serves.
LOOK_AHEAD = 1.45  # The seconds after an event's end within which the network and the decoder must settle it.
MARKED_DILATIONS = (1, 2, 4, 8, 16, 1)
LONGEST_WINDOW = 1.536
MANY_EVENTS = 100  # If so many never overlap, one label sounds at a time.

Value = TypeVar("Value")
Settings = TypeVar("Settings", bound=RobustSettings)


class Heard(NamedTuple):
    """One of the events that were listened to."""

    label: str
    rate: float
    profile: Profile
    is_clip: bool


class Band(NamedTuple):
    """Where the classes lie, in Hz."""

    low: float  # Each has nearly all of its power above this,
    middle: float  # a quarter of it below this,
    high: float  # and nearly all below this.
    rate: int  # The highest of the recordings'.


class Timing(NamedTuple):
    """A class's events, in seconds."""

    short: float  # Few last less.
    typical: float
    pause: float  # Few hold a longer one.
    spacing: float  # Few start sooner after the one before.


def settle(settings: Settings, corpus: Corpus, background: tuple[str, ...]) -> Settings:
    heard = _listen(corpus, native=settings.front_end.sample_rate is None)
    if not heard:
        corpus.load(SAMPLE_RATE)  # It names the files that cannot be read.
        raise InputError("no event lies within its recording")
    timings = {label: _timing(label, corpus, heard) for label in corpus.labels}
    wanted = [timing for label, timing in timings.items() if label not in background]
    band = _band([one for one in heard if one.label not in background] or heard)
    # A marked event lies among others, which help to name it. A clip needs only to fit.
    marked = not corpus.of_clips
    long = marked or np.median([len(h.profile.energies) for h in heard]) * FRAME_SECONDS >= LONGEST_WINDOW
    front_end, encoder = _front_end(settings.front_end, band, _hop(wanted, marked, bool(long))), settings.encoder
    if isinstance(encoder, Encoder) and encoder.top_hz is None:
        top = min(round(band.middle * HEADROOM, -3), front_end.rate / 2)
        encoder = dataclasses.replace(encoder, top_hz=max(top, SAMPLE_RATE / 2))
    step = front_end.hop / front_end.rate
    frames = min(192 if long else 96, round(LONGEST_WINDOW / step))
    frames = settings.window_frames or max(frames - frames % settings.frame_multiple, settings.frame_multiple)
    patience = max(LOOK_AHEAD - (0.75 + settings.fade_share / 4) * frames * step, 0)
    # The fewer the classes, the more of what is heard is none of them.
    share = 0.35 if marked else round(float(np.interp(math.log(len(wanted)), (0, math.log(50)), (0.6, 0.15))), 2)
    augmentation, exclusive = settings.augmentation, _given(settings.exclusive, _is_exclusive(corpus))
    return dataclasses.replace(
        settings,
        front_end=front_end,
        encoder=encoder,
        window_frames=frames,
        label_frames=settings.label_frames or frames,
        width=settings.width or 32 * round(np.interp(math.log(len(wanted)), np.log((3, 50)), (96, WIDTH)) / 32),
        dilations=_given(settings.dilations, MARKED_DILATIONS if marked else DILATIONS),
        optimiser=settings.optimiser or Optimiser(32 if marked else 64, 6e-3, 0.2, muon=True),
        augmentation=dataclasses.replace(augmentation, background_share=_given(augmentation.background_share, share)),
        decoding=settings.decoding
        or Decoding(
            tuple(_rules(settings, timing, patience, marked) for timing in timings.values()),
            exclusive=exclusive,
            background=background,
            level=0.3 if exclusive else 0.15,
            onset_level=0.15 if marked else 0.25,  # People mark onsets loosely, so their peaks are low.
            memory_weight=0.4 * marked,
            onset_weight=0.4,
        ),
    )


def _given(value: Value | None, derived: Value) -> Value:
    return derived if value is None else value


def _listen(corpus: Corpus, native: bool) -> list[Heard]:
    """A few events of each class, from all through the corpus. With `native`, they are heard at their own rates."""
    places, chosen = collections.defaultdict(list), collections.defaultdict(list)
    for recording in corpus.recordings:
        for event in recording.events:
            places[event.label].append((recording, event))
    for members in places.values():
        for recording, event in members[:: -(-len(members) // EVENTS_PER_CLASS)]:
            chosen[recording].append(event)

    def hear(item: tuple[Recording, list[Event]]) -> list[Heard]:
        recording = item[0].unloaded() if native else item[0]
        with recording.opened() as (blocks, rate):
            if not recording.is_clip:
                return [
                    Heard(event.label, rate, found, False) for event, found in event_profiles(blocks, rate, item[1])
                ]
        clip = recording.load(rate, corpus.max_seconds).samples
        assert clip is not None
        return [Heard(recording.label, rate, profile(clip, rate), True)]

    return [one for some in try_each(hear, list(chosen.items())) if isinstance(some, list) for one in some]


def _timing(label: str, corpus: Corpus, heard: list[Heard]) -> Timing:
    extents = [h.profile.extent() for h in heard if h.label == label and h.is_clip]
    lengths, spacings, gaps = [end - start for start, end, _ in extents], [], []
    for recording in corpus.recordings:
        events = [] if recording.is_clip else sorted(event for event in recording.events if event.label == label)
        lengths += [min(event.end - event.start, 600) for event in events]
        spacings += [later.start - event.start for event, later in itertools.pairwise(events)]
        gaps += [later.start - event.end for event, later in itertools.pairwise(events)]
    short, typical = np.quantile(lengths or [0], (0.1, 0.5)).tolist()
    pause = np.quantile([pause for *_, pause in extents], 0.9) + max(short / 4, 0.15) if extents else typical / 4
    return Timing(short, typical, min(float(pause), max(_low(gaps), 0) / 2), _low(spacings))


def _low(values: list[float]) -> float:
    return float(np.quantile(values, 0.1)) if values else math.inf


def _rules(settings: RobustSettings, timing: Timing, patience: float, marked: bool) -> EventRules:
    # Noise buries most of a clip's decay, and a clip's length says little about a sound that fills it.
    shortest = min(timing.short / 2, 1.0) if marked else min(timing.short / 4, 0.15)
    spacing = min(0.6 * timing.short or 0.05, 0.6 * timing.spacing, 2.0)
    shortest, pause = (
        _given(settings.shortest_event, shortest),
        _given(settings.longest_pause, min(timing.pause, patience)),
    )
    return EventRules(0.4, *(round(seconds, 4) for seconds in (shortest, pause, spacing)))


def _is_exclusive(corpus: Corpus) -> bool:
    pairs = [pair for recording in corpus.recordings for pair in itertools.pairwise(sorted(recording.events))]
    return len(pairs) >= MANY_EVENTS and all(later.start > event.end - 0.01 for event, later in pairs)


def _front_end(given: BandPowers, band: Band, hop: float) -> BandPowers:
    # Above the top of most hearing, a wider band is worth its cost only where most of a class lies there.
    low, high = band.low, band.high if band.middle * HEADROOM > AUDIBLE else min(band.high, AUDIBLE)
    fitting = next((rate for rate in RATES if high <= given.top_of_band * rate / 2), RATES[-1])
    # A rate just above the recordings' own, as 48 kHz is above 44.1, keeps the FFTs short.
    rate = given.sample_rate or (fitting if fitting <= 1.1 * band.rate else band.rate)
    hop = given.hop_seconds or (hop if rate <= 96_000 else min(hop, 0.004))  # A window's cost grows with its samples.
    return dataclasses.replace(
        given,
        sample_rate=rate,
        hop_seconds=hop,
        window_seconds=given.window_seconds or min(4 * hop, max(2 * hop, 512 / rate)),
        fmin=_given(given.fmin, min(round(low / 2, -2), rate / 8) if low >= 1000 else 0.0),
        knee_hz=_given(given.knee_hz, rate / 12 if rate > SAMPLE_RATE else 0.0),
    )


def _hop(timings: list[Timing], marked: bool, long: bool) -> float:
    lengths = [min(timing.short or 0.05, timing.spacing) for timing in timings]  # A point label gives no length.
    briefest = min(float(np.median(lengths)), 2 * max(min(lengths), 0.012))
    hop = next(hop for hop, least in HOPS.items() if briefest >= least)
    if marked:
        return hop
    # A clip is labelled from its sub-frames however short it is, and need not be told from a neighbour.
    typical = np.median([timing.typical for timing in timings])
    return 0.016 if long and typical >= 1 else 0.008 if typical >= 0.03 else min(hop, 0.008)


def _band(heard: list[Heard]) -> Band:
    edges = collections.defaultdict(list)
    for one in heard:
        # A clip may be all event, or a faint event on a rumble.
        excess, power = one.profile.excess, one.profile.power
        spectra = [power] * one.is_clip + [excess] * bool(not one.is_clip or excess.sum() > FAINTEST * power.sum())
        low, middle, high = ([edge(one.profile.hertz, x, share) for x in spectra] for share in (0.02, 0.25, 0.9))
        edges[one.label].append((min(low), max(middle), max(high)))
    # A row for each class, of its low, typical and high events' edges.
    lows, middles, highs = np.array([np.quantile(rows, (0.25, 0.5, 0.7), 0).diagonal() for rows in edges.values()]).T
    return Band(float(lows.min()), float(middles.max()), float(highs.max()), round(max(one.rate for one in heard)))
