"""Train each system on all folds but one, and classify that one. Several systems see the very same sounds and folds."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.errors import InvalidInputError
from app.evaluation.classification.reading import Readings, read_all
from app.evaluation.classification.scoring import Outcome
from app.evaluation.dataset import Item, LabelledSet
from app.evaluation.protocol import Trial, trials
from app.indexing.report import Progress
from app.labels.cells import quoted
from app.labels.names import label_key
from app.settings import Settings
from app.workers.pool import LocalPool, Pool
from retrieval.systems.base import Heard, System
from retrieval.types import Array, Seconds


@dataclass(frozen=True)
class Evaluation:
    """Each system's outcome, and a ``(name, reason)`` for each sound that was left out or read with trouble."""

    outcomes: dict[str, Outcome]
    warnings: list[tuple[str, str]]


def only_classes(labelled: LabelledSet, wanted: Sequence[str]) -> LabelledSet:
    """Keep some classes. Each of ``wanted`` is a class's name or, failing that, several with commas between them."""
    known = {label_key(label): label for label in labelled.classes}
    names = [name for text in wanted for name in ([text] if label_key(text) in known else text.split(","))]
    kept = set()
    for name in filter(str.strip, names):
        if label_key(name) not in known:
            examples = ", ".join(map(quoted, labelled.classes[:10])) + ", ..." * (len(known) > 10)
            raise InvalidInputError(f"there is no class {quoted(name.strip())}; the classes are {examples}")
        kept.add(known[label_key(name)])
    return replace(labelled, items=tuple(item for item in labelled.items if item.label in kept))


def cross_validate(
    labelled: LabelledSet,
    systems: Mapping[str, System],
    settings: Settings,
    *,
    folds: Sequence[str] | None = None,
    seed: int = 0,
    progress: Progress = lambda stage, done, total: None,
) -> Evaluation:
    """Test on ``folds``, or on all. A sound that any of the systems cannot read is left out for all of them."""
    _plan(labelled, folds, seed)  # Refuse now what would be refused after the slow part.
    sources = (source for system in systems.values() for source in system.sources)
    with LocalPool(settings.processes, stall_seconds=settings.stall_seconds) as pool:
        readings = read_all(labelled.items, sources, settings.cache_dir, pool, progress)
    usable = LabelledSet(tuple(item for item in labelled.items if item.digest in readings.sounds))
    if len(usable.classes) < 2:
        example = ": ".join(next(warning for warning in readings.warnings if warning[1].startswith("left out")))
        raise InvalidInputError(f"fewer than two classes have a sound that can be read ({example})")

    planned = _plan(usable, folds, seed)
    outcomes = {}
    with LocalPool(settings.processes) as pool:
        for done, (name, system) in enumerate(systems.items()):
            progress(f"training {name}", done, len(systems))
            outcomes[name] = _run(system, usable, planned, readings, pool)
    return Evaluation(outcomes, [*labelled.warnings, *readings.warnings, *_untested(usable, planned, folds)])


def _plan(labelled: LabelledSet, folds: Sequence[str] | None, seed: int) -> list[Trial]:
    if len(labelled.classes) < 2:
        raise InvalidInputError("classification needs sounds of at least two classes")
    planned = trials(labelled, unlabelled=[0], folds=folds, seed=seed)
    for trial in planned:
        if len({item.label for item in trial.library}) < 2:
            raise InvalidInputError(f"without fold {quoted(trial.fold)} there is only one class to learn")
    return planned


def _untested(labelled: LabelledSet, planned: Sequence[Trial], folds: Sequence[str] | None) -> list[tuple[str, str]]:
    tested = {item.name for trial in planned for item in trial.queries}
    asked = set(labelled.folds) if folds is None else {trial.fold for trial in planned}
    skipped = (item for item in labelled.items if item.fold in asked and item.name not in tested)
    return [(item.name, "not tested: no other fold has a sound of its class") for item in skipped]


def _run(system: System, labelled: LabelledSet, planned: Sequence[Trial], readings: Readings, pool: Pool) -> Outcome:
    keys = [source.key for source in system.sources]
    class_number = {label: number for number, label in enumerate(labelled.classes)}
    fold_number = {fold: number for number, fold in enumerate(labelled.folds)}

    def heard(items: Sequence[Item]) -> list[Heard]:
        return [tuple(readings.sounds[item.digest].values[key] for key in keys) for item in items]

    pending = []
    for trial in planned:
        taught, classes = np.unique([class_number[item.label] for item in trial.library], return_inverse=True)
        groups = np.array([fold_number[item.fold] for item in trial.library])
        future = pool.submit(train_and_test, system, heard(trial.library), classes, groups, heard(trial.queries))
        pending.append((taught, future))

    scores, training, testing = [], 0.0, 0.0
    for taught, future in pending:
        found, trained_in, tested_in = future.result()
        scores.append(np.full((len(found), len(class_number)), -np.inf))
        scores[-1][:, taught] = found
        training, testing = training + trained_in, testing + tested_in
    tested = [item for trial in planned for item in trial.queries]
    extraction = [sum(reading.seconds[key] for key in set(keys)) for reading in readings.sounds.values()]
    return Outcome(
        classes=labelled.classes,
        truth=np.array([class_number[item.label] for item in tested]),
        folds=[item.fold for item in tested],
        scores=np.concatenate(scores),
        extraction_seconds=sum(extraction),
        training_seconds=training,
        testing_seconds=testing,
        seconds_per_clip=float(np.mean(extraction)) + testing / len(tested),
    )


def train_and_test(
    system: System, sounds: Sequence[Heard], classes: Array, groups: Array, tests: Sequence[Heard]
) -> tuple[Array, Seconds, Seconds]:
    """Runs in a worker, which is never told the tests' classes. Returns scores, and the CPU time of each half."""
    began = time.process_time()
    classify = system.fit(sounds, classes, groups)
    trained = time.process_time()
    return classify(tests), trained - began, time.process_time() - trained
