"""The thesis's usual scheme: describe each sub-frame, and let their average stand for the clip."""

from retrieval.clip import Clip
from retrieval.dsp.framing import sounding, subframes
from retrieval.features.base import Description
from retrieval.spectra import RATE
from retrieval.types import Array

LENGTH, HOP = 512, 256
"""Sub-frames of 32 ms that overlap by half."""


def averaged(frames: Array, heard: Array, *, hop: int = HOP) -> Description:
    """Offer ``frames``, ``(sub-frames, values)``, and the mean of those that ``heard`` marks as not silent."""
    return Description({"mean": frames[heard].mean(axis=0)}, frames=frames, frame_rate=RATE / hop)


def short_subframes(clip: Clip) -> tuple[Array, Array]:
    """Return the clip's 32 ms sub-frames, and which of them are not silent."""
    pieces = subframes(clip.samples(), length=LENGTH, hop=HOP)
    return pieces, sounding(pieces)
