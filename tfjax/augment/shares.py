"""How often synthetic noise has each of its traits."""

import dataclasses

from tfjax.configs import Config, Share
from tfjax.errors import InputError


@dataclasses.dataclass(frozen=True)
class NoiseShares(Config):
    """Each is a share of all synthetic noises. What noise never does in training becomes a sign of an event.

    Args:
        falling: A spectrum that falls by 3 to 9 dB an octave. Most tilts are mild, since a steep one leaves the upper
            bands clean and teaches little.
        rising: One that rises by 1 to 6 dB an octave.
        ripples: Narrow hills and valleys in the spectrum.
        cutoff: A steep low-pass filter.
        hum: A motor's harmonics.
        resonance: One narrow peak.
        mimicry: The share of the resonances that lie at the pitch of a class. Only the robust recipe knows those.
        blotches: Patches in time and frequency, like those of distant talk.
        crackle: A new level every 16 ms.
        knocks: Impacts at random times.
        abrupt_change: Another noise takes over.
        throb: An engine's firing.
        spatter: A new level every millisecond, as in rain.
        voiced: The sharp harmonics of voices.
        tone: A pure tone.
    """

    falling: Share = 0.2
    rising: Share = 0.1
    ripples: Share = 0.3
    cutoff: Share = 0.15
    hum: Share = 0.15
    resonance: Share = 0.35
    mimicry: Share = 0.5
    blotches: Share = 0.5
    crackle: Share = 0.25
    knocks: Share = 0.3
    abrupt_change: Share = 0.1
    throb: Share = 0.15
    spatter: Share = 0.3
    voiced: Share = 0.2
    tone: Share = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        for pair in (("falling", "rising"), ("throb", "spatter")):
            if sum(getattr(self, name) for name in pair) > 1:
                raise InputError(f"{' and '.join(pair)} exclude each other, so their shares must add to at most 1")
