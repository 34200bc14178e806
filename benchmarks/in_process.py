"""The protocol of ``soundalike evaluate retrieval`` without a service, for presets that a service does not offer."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from app.evaluation.dataset import Item
from app.evaluation.protocol import Trial
from app.evaluation.scoring import Scorer, summarise
from app.settings import load_settings
from app.workers.pool import LocalPool
from app.workers.tasks import Recipe, analyse_file
from retrieval.analysis import prepare
from retrieval.fit import fit
from retrieval.model import LibraryModel
from retrieval.preset import Preset
from retrieval.search import search
from retrieval.types import Label, Sound, Window

Analyses = Mapping[Path, Sequence[Window]]


def analyse_all(items: Sequence[Item], preset: Preset) -> Analyses:
    settings = load_settings()
    recipe = Recipe(prepare(preset, settings.cache_dir).to_json(), settings.cache_dir)
    with LocalPool(settings.processes) as pool:
        pending = {item.path: pool.submit(analyse_file, recipe, str(item.path), float("inf")) for item in items}
        return {path: future.result().windows for path, future in pending.items()}


def fit_trial(preset: Preset, trial: Trial, analyses: Analyses) -> LibraryModel:
    labels = {position: [Label(name)] for position, name in trial.given.items()}
    sounds = (Sound(at, analyses[item.path], labels.get(at, ())) for at, item in enumerate(trial.library))
    return fit(preset, sounds)[0]


def score_trial(model: LibraryModel, trial: Trial, analyses: Analyses) -> Scorer:
    """Only the bull's-eye score of the result is exact: the rankings stop where it does."""
    scorer = Scorer(trial)
    labels = [item.label for item in trial.library]
    for query in trial.queries:
        hits = search(model, analyses[query.path], limit=2 * labels.count(query.label)).hits
        scorer.add_ranking(query, [hit.key for hit in hits])
    return scorer


def bulls_eyes(scorers: Sequence[Scorer]) -> list[str]:
    return [f"{summary.bulls_eye:.3f}" for summary in summarise(scorers)]
