"""The roster's columns against a plain reading of the tables, while the library keeps changing."""

import math
import random
import tracemalloc
from contextlib import suppress

import pytest
from sqlalchemy import event, select

from app.errors import SoundalikeError
from app.roster import Filter, Memory, Roster
from app.roster.columns import CATEGORIES
from app.roster.lexicon import Lexicon
from app.store import blocks, catalogue, curation, files, labels, libraries, predictions, schema
from retrieval.preset import load_preset
from retrieval.types import Prediction

OFFLINE = load_preset("offline").to_json()
NAMES = ["dog", "door", "door bell", "rain"]
WORDS = ["dog", "do", "door", "doorway", "oak", "rain", "été"]
FOLDERS = ["", "a/", "a/b/", "ab/"]


def new_library(db, name):
    library = libraries.create(db, name, libraries.PresetChoice(*[OFFLINE] * 2, "key"))
    return library, files.add_folder(db, library, "/sounds/")


def drawn_file(draw):
    return {
        "path": draw.choice(FOLDERS) + " ".join(draw.sample(WORDS, 2)),
        "description": draw.choice([None, *WORDS]),
        "keywords": draw.sample(WORDS, draw.randrange(2)),
        "duration": draw.randrange(1, 5),
        "category": draw.choice(CATEGORIES),
        "missing": draw.random() < 0.15,
    }


def add(db, library, folder_id, rows):
    common = {"folder_id": folder_id, "size": 0, "mtime_ns": 0, "content_hash": "", "media_type": "audio/wav"}
    files.add_sounds(db, library, [common | row for row in rows])


def change(db, library, folder_id, draw):
    ids = db.scalars(select(schema.sounds.c.id).filter_by(library_id=library.id).order_by("id")).all()
    one, name = draw.choice(ids), draw.choice(NAMES)
    guesses = {id_: Prediction(draw.choice(NAMES), draw.random(), draw.random() < 0.5) for id_ in ids[::2]}
    ranges = [labels.GivenLabel(draw.choice(NAMES), start, start, "file", "") for start in (1, None, 2)]
    draw.choice(
        [
            lambda: add(db, library, folder_id, [drawn_file(draw) for _ in range(3)]),
            lambda: files.update_sounds(db, {one: drawn_file(draw)}),
            lambda: files.remove_missing(db, library),
            lambda: labels.replace(db, library, {one: ranges}),
            lambda: predictions.publish(db, library, guesses),
            lambda: curation.set_label(db, library, one, draw.choice([name, None])),
            lambda: curation.reject(db, library, one, name),
            lambda: curation.rename(db, library, name, draw.choice(NAMES)),
            lambda: curation.undo(db, library),
        ]
    )()


def plain_fits(sounds, asked):
    def fit(sound, word):
        text = " ".join([sound["path"], sound["description"] or "", *sound["keywords"], *names_of(sound)])
        terms = [(term, 1) for term in text.replace("/", " ").replace("été", "ete").split()]
        terms += [(term, sound["confidence"]) for term in (sound["label"] or "").split()]
        return max([0] + [worth * (1 if term == word else 0.7) for term, worth in terms if term.startswith(word)])

    rarity = {word: math.log(1 + len(sounds) / max(1, sum(fit(s, word) > 0 for s in sounds))) for word in asked}
    fits = {s["id"]: sum(rarity[word] * fit(s, word) for word in asked) / sum(rarity.values()) for s in sounds}
    return {id_: fit for id_, fit in fits.items() if fit}


def names_of(sound):
    return {label["label"] for label in sound["labels"]}


def check(roster, draw):
    page = catalogue.page(roster.db, roster.library, limit=1000, after=0, suspect=False, missing=False)
    sounds = [catalogue.sound(roster.db, roster.library, sound["id"]) for sound in page["items"]]

    def those(condition):
        return [sound["id"] for sound in sounds if condition(sound)]

    name, category, asked = draw.choice(NAMES), draw.choice(CATEGORIES), draw.sample(["do", "door", "ete", "rain"], 2)
    assert list(roster.passing(Filter((name.upper(),)))) == those(lambda s: name in {s["label"], *names_of(s)})
    assert list(roster.passing(Filter(folder="A"))) == those(lambda s: s["path"].startswith("a/"))
    assert list(roster.passing(Filter((), category, None, 2, 3))) == those(
        lambda s: s["category"] == category and s["duration"] in (2, 3)
    )
    assert (list(roster.labelled()), list(roster.suspects())) == (those(names_of), those(lambda s: s["suggestion"]))
    _, names, shown, _ = roster.shown_labels()
    assert [[*names, None][number] for number in shown] == [sound["label"] for sound in sounds]
    assert roster.detail().items() >= catalogue.summary(roster.db, roster.library).items()
    assert [tuple(row.values()) for row in roster.detail()["labels"]] == [
        (n, len(those(lambda s, n=n: n in names_of(s))), len(those(lambda s, n=n: s["label"] == n and not s["labels"])))
        for n in sorted(set().union(*map(names_of, sounds)))
    ]
    fits, paths = plain_fits(sounds, asked), {sound["id"]: sound["path"] for sound in sounds}
    assert dict(zip(*roster.matching(" ".join(asked)), strict=True)) == pytest.approx(fits)
    best = sorted((id_ for id_ in fits if paths[id_].startswith("a/")), key=lambda i: (-fits[i], paths[i], i))
    assert list(roster.best_matches(" ".join(asked), Filter(folder="a"), 2)) == best[:2]


def test_it_follows_every_change(store, monkeypatch):
    monkeypatch.setattr(blocks, "SIZE", 8)
    draw, memory = random.Random(0), Memory()
    with store.write() as db:
        own, other = new_library(db, "own"), new_library(db, "other")
        for library in (own, other, own):
            add(db, *library, [drawn_file(draw) for _ in range(10)])
        for _ in range(90):
            with suppress(SoundalikeError):
                change(db, *draw.choice([own, own, own, other]), draw)
            check(Roster(db, libraries.get(db, "own"), memory), draw)


def test_a_large_library_takes_little_memory_and_is_not_read_again_after_a_change(store):
    draw, memory, count = random.Random(0), Memory(), 3 * blocks.SIZE

    def ask():
        return Roster(db, library, memory).best_matches("dog take", Filter(folder="a"), 5)

    with store.write() as db:
        library, folder_id = new_library(db, "large")
        add(db, library, folder_id, [drawn_file(draw) | {"path": f"a/take {n}.wav"} for n in range(count)])
        Roster(db, library, Memory()).best_matches("dog", Filter(), 5)
        tracemalloc.start()
        ask()
        held = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        assert held < 150 * count

        curation.set_label(db, library, 5, "dog")
        add(db, library, folder_id, [drawn_file(draw) | {"path": "a/a dog take", "missing": False}])
        bounds = set()

        @event.listens_for(db, "before_cursor_execute")
        def note(connection, cursor, statement, parameters, context, many):
            if "BETWEEN" in statement:
                bounds.update(context.compiled_parameters[0].values())

        assert next(iter(ask())) == count + 1
        assert [number for number in (1, 2, 3) if number * blocks.SIZE in bounds] == [3]


def test_a_lexicon_finds_beginnings_in_any_script():
    lexicon = Lexicon([["é", "雨"], [], ["éa", "\U0001f327"], ["e"]])
    found = {start: [rows.tolist() for rows in lexicon.find(start)] for start in ("é", "\U0001f327", "f", "雨x")}
    assert found == {"é": [[0, 2], [0]], "\U0001f327": [[2], [2]], "f": [[], []], "雨x": [[], []]}
