"""How often synthetic noise has each of its traits."""

import dataclasses

from tfjax.configs import Config, Share
from tfjax.errors import InputError


@dataclasses.dataclass(frozen=True)
class NoiseShares(Config):
    """Each is a share of all synthetic noises. What noise never does in training becomes a sign of an event."""

    # In its spectrum. The other tilts are mild, since a steep one leaves the upper bands clean and teaches little.
    falling: Share = 0.2
    rising: Share = 0.1
    ripples: Share = 0.3
    cutoff: Share = 0.15
    hum: Share = 0.15
    resonance: Share = 0.35
    mimicry: Share = 0.5  # Of the resonances: those at the pitch of one of the classes.
    # From frame to frame.
    blotches: Share = 0.5
    crackle: Share = 0.25
    knocks: Share = 0.3
    abrupt_change: Share = 0.1
    # Within a frame.
    throb: Share = 0.15
    spatter: Share = 0.3
    voiced: Share = 0.2
    tone: Share = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        for pair in (("falling", "rising"), ("throb", "spatter")):
            if sum(getattr(self, name) for name in pair) > 1:
                raise InputError(f"{' and '.join(pair)} exclude each other, so their shares must add to at most 1")
