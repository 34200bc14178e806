"""The rows of the thesis's table 5.2, recovered from one ranking of a whole library.

Under rank fusion each channel's part of the score keeps that channel's own order. So sorting the results by one part
gives the ranking that the channel would have made alone, and no second library is needed.
"""

from collections.abc import Mapping, Sequence

FUSED = "rank fusion"
_GATE = "top-labels"


def rankings(positions: Sequence[int], parts: Sequence[Mapping[str, float]]) -> dict[str, list[int]]:
    """Rank ``positions``, whose scores have those ``parts``, by each method. Empty for other presets' results.

    Ties go by position in the shuffled library, never by the order of the results, which the other channels made.
    """

    def ranked(*names: str) -> list[int]:
        keys = ([-part.get(name, 0) for name in ("identity", *names)] for part in parts)
        return [position for _, position in sorted(zip(keys, positions, strict=True))]

    channels = [(name, *name.split(":", 1)) for name in (parts[0] if parts else ()) if ":" in name]
    features = {feature: ranked(_GATE, name) for name, kind, feature in channels if kind == "mapped-energy"}
    baselines = {f"Euclidean ({feature})": ranked(name) for name, kind, feature in channels if kind == "euclidean"}
    return features | {FUSED: list(positions)} | baselines if features else {}
