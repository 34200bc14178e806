"""The trials of an evaluation: which sounds are searched, which ask, and which labels are hidden.

Every draw depends on the seed and on the bytes of the sounds, never on their names or their order.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from app.errors import InvalidInputError
from app.evaluation.dataset import Item, LabelledSet, fold_name, lot
from app.labels.cells import quoted

SHARES = (10, 50, 90, 100)


@dataclass(frozen=True)
class Trial:
    """One library and its queries. The system under test may see the audio of ``library``, and ``given``.

    ``library`` is shuffled. ``given`` maps positions in it to the labels that are kept. ``other_classes`` are those
    that were chosen to have no labels at all. ``queries`` omits classes of which the library has no sound.
    """

    fold: str
    unlabelled: float
    library: tuple[Item, ...]
    given: Mapping[int, str]
    queries: tuple[Item, ...]
    other_classes: frozenset[str] = frozenset()


def trials(
    labelled: LabelledSet,
    *,
    unlabelled: Sequence[float] = SHARES,
    folds: Sequence[str] | None = None,
    unlabelled_classes: float = 0,
    seed: int = 0,
) -> list[Trial]:
    """One trial for each query fold (all by default) and each percentage of unlabelled sounds, fold by fold."""
    for share in (*unlabelled, unlabelled_classes):
        if not 0 <= share <= 100:
            raise InvalidInputError(f"a share must be a percentage from 0 to 100, not {share:g}")
    classes = sorted(labelled.classes, key=lambda label: lot(seed, "class", label))
    others = frozenset(classes[: _percent(unlabelled_classes, len(classes))])
    planned = []
    for fold in _query_folds(labelled, folds):
        rest = (item for item in labelled.items if item.fold != fold)
        library = tuple(sorted(rest, key=lambda item: lot(seed, "order", item.digest)))
        findable = {item.label for item in library}
        asking = (item for item in labelled.items if item.fold == fold and item.label in findable)
        queries = tuple(sorted(asking, key=lambda item: lot(seed, "order", item.digest)))
        for share in dict.fromkeys(unlabelled) if queries else ():
            given = keep_labels(library, unlabelled=share, without=others, seed=f"{seed} {fold}")
            planned.append(Trial(fold, share, library, given, queries, others))
    if not planned:
        raise InvalidInputError("no query has a sound of its class in another fold, so there is nothing to find")
    return planned


def keep_labels(
    library: Sequence[Item], *, unlabelled: float, without: Iterable[str] = (), seed: object = 0
) -> dict[int, str]:
    """The labels that stay when ``unlabelled`` per cent of each class lose theirs, by position in ``library``.

    Below 100%, each class that is not in ``without`` keeps at least one.
    What a larger share keeps, a smaller keeps too.
    """
    if unlabelled >= 100:
        return {}
    members = defaultdict(list)
    for position, item in enumerate(library):
        members[item.label].append(position)
    kept = []
    for label in members.keys() - set(without):
        drawn = sorted(members[label], key=lambda position: lot(seed, "keep", library[position].digest))
        kept += drawn[: max(1, _percent(100 - unlabelled, len(drawn)))]
    return {position: library[position].label for position in sorted(kept)}


def _percent(share: float, count: int) -> int:
    return int(share * count / 100 + 0.5)


def _query_folds(labelled: LabelledSet, asked: Sequence[str] | None) -> list[str]:
    folds = labelled.folds
    wanted = folds if asked is None else [fold_name(fold) for fold in asked]
    for fold in wanted:
        if fold not in folds:
            raise InvalidInputError(f"there is no fold {quoted(fold)}; the folds are {', '.join(map(quoted, folds))}")
    return [fold for fold in folds if fold in wanted]
