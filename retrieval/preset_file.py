"""Read a preset from a JSON or TOML file, and name what is wrong with it before any sound is analysed."""

import inspect
import json
import math
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import NonNegativeInt, PositiveFloat, TypeAdapter, ValidationError

from retrieval.categorise import categorise
from retrieval.encoders.sources import identify
from retrieval.errors import PresetError, RetrievalError
from retrieval.preset import ENCODERS, LISTS, SINGLES, Part, Preset, load_preset
from retrieval.registry import lookup
from retrieval.segmentation import segment

MAX_BYTES = 1 << 20
_PARSERS: Mapping[str, Callable[[str], Any]] = {".json": json.loads, ".toml": tomllib.loads}
_NUMBERS = {"self_training_rounds": NonNegativeInt, "category_hint": float}


def read_preset(path: Path) -> Preset:
    """Return the preset that the file names as its ``base``, with the file's other fields in place of its own."""
    with _within(f"preset file {path.name}"):
        fields = _parse(path)
        _only(fields, ("base", *LISTS, *SINGLES, "categories", *_NUMBERS), "field")
        with _within("base"):
            base = load_preset(_typed(fields.pop("base", "default"), str))
        for name, value in fields.items():
            with _within(name):
                fields[name] = _field(name, value, path.parent)
        preset = replace(base, name=path.name, **fields)
        _check_references(preset)
        return preset


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except RetrievalError as error:
        raise PresetError(f"{place}: {error}") from error


def _parse(path: Path) -> dict[str, Any]:
    if path.suffix.lower() not in _PARSERS:
        raise PresetError("its name must end in .toml or .json")
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise PresetError("is larger than 1 MiB")
        fields: dict[str, Any] = _typed(_PARSERS[path.suffix.lower()](data.decode("utf-8-sig")), dict)
    except OSError as error:
        raise PresetError(f"cannot be opened: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise PresetError("is not UTF-8 text") from error
    except (ValueError, RecursionError) as error:
        raise PresetError(f"is not valid {path.suffix[1:].upper()}: {error}") from error
    return fields


def _field(name: str, value: Any, folder: Path) -> Any:
    if name in _NUMBERS:
        return _typed(value, _NUMBERS[name])
    if name == "categories":
        return _options(value, _keywords(categorise))
    if name in SINGLES:
        return _part(f"{name}s", value, folder)
    parts = tuple(_part(name, entry, folder) for entry in _typed(value, list))
    if not parts and name != "segmentations":
        raise PresetError("name at least one")
    return parts


def _part(kind: str, entry: Any, folder: Path) -> Part:
    """A part is its name, or a table of its name, its options and, for an expert or a channel, its weight."""
    given = {"name": entry} if isinstance(entry, str) else dict(_typed(entry, dict))
    if not isinstance(name := given.pop("name", None), str):
        raise PresetError(f"{entry!r} needs a name")
    accepted = _accepted(kind, name)
    with _within(name):
        options = _options(given, accepted | ({"weight": PositiveFloat} if kind in ("experts", "channels") else {}))
        if kind == "features" and name in ENCODERS:
            options["source"] = _source(name, options.get("source"), folder)
    weight = options.pop("weight", 1.0)
    return Part(name, options, weight)


def _accepted(kind: str, name: str) -> dict[str, Any]:
    """Return the type of each option of a part."""
    if kind == "segmentations":
        return _keywords(segment)
    part = lookup(kind, name)
    if kind == "features":
        return {"source": str} if name in ENCODERS else _keywords(part.__init__)
    if kind == "experts":
        return dict(part.options)
    return get_type_hints(part) if kind == "fusions" else _keywords(part.fit)


def _keywords(function: Callable[..., Any]) -> dict[str, Any]:
    hints, parameters = get_type_hints(function), inspect.signature(function).parameters.values()
    return {each.name: hints[each.name] for each in parameters if each.kind is each.KEYWORD_ONLY}


def _options(given: Any, accepted: Mapping[str, Any]) -> dict[str, Any]:
    _only(_typed(given, dict), accepted, "option")
    options = {}
    for name, value in given.items():
        with _within(name):
            options[name] = _typed(value, accepted[name])
    return options


def _only(names: Iterable[str], known: Iterable[str], what: str) -> None:
    for name in names:
        if name not in known:
            choices = ", ".join(known)
            raise PresetError(f"there is no {what} {name!r}: {f'choose from {choices}' if choices else 'it has none'}")


def _typed(value: Any, kind: Any) -> Any:
    try:
        checked = TypeAdapter(kind).validate_python(value, strict=True)
    except ValidationError as error:
        wanted = error.errors()[0]["msg"].removeprefix("Input ").replace("valid dictionary", "table")
        raise PresetError(f"{value!r:.60} {wanted}") from error
    if isinstance(checked, int | float) and not 0 <= checked < math.inf:
        raise PresetError(f"{value!r:.60} should be a finite number, 0 or more")
    return checked


def _source(name: str, text: str | None, folder: Path) -> str:
    """An encoder is named as for ``--encoder``, except that a relative path starts from the preset file."""
    if text is None and name == "onnx":
        raise PresetError("give the path of its .onnx file as source")
    text = text or {"whisper": "whisper-tiny", "clap": "clap"}.get(name, "")
    try:
        feature, source = identify(str(folder / text))
    except RetrievalError:
        feature, source = identify(text)
    if feature != name:
        raise PresetError(f"the source {text} is run by the feature {feature!r}")
    return source


def _check_references(preset: Preset) -> None:
    features, segmented = ([part.name for part in parts] for parts in (preset.features, preset.segmentations))
    chosen = (value for value in preset.labeller.options.values() if isinstance(value, list))
    uses = [("labeller", name) for names in chosen for name in names] + [("segmentations", name) for name in segmented]
    for part in preset.channels:
        if part.name == "mapped-energy" and part.options.get("feature") not in segmented:
            raise PresetError(f"channels: {part.title}: its feature must be one of the preset's segmentations")
        if feature := "clap" if part.name == "description" else part.options.get("feature"):
            uses.append((f"channels: {part.name}", feature))
    for user, feature in uses:
        if feature not in features:
            raise PresetError(f"{user}: {feature!r} is not among the preset's features, {', '.join(features)}")
    for kind in ("segmentations", "channels"):
        for title, count in Counter(part.title for part in getattr(preset, kind)).items():
            if count > 1:
                raise PresetError(f"{kind}: {title} is named {count} times")
