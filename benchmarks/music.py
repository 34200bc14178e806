"""Print how well systems tell a set of instruments from a set of other sounds, and then name the instrument."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from app.evaluation.classification.runner import cross_validate
from app.evaluation.dataset import LabelledSet, load_set
from app.settings import load_settings
from benchmarks.common import hardware, markdown, parser_for, run
from retrieval.systems.table import load_system

NOT_MUSIC = "not music"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--others", type=Path, nargs=2, required=True, metavar=("FOLDER", "LABELS"))
    parser.add_argument("--systems", nargs="+", default=["pnn", "mfcc"], metavar="NAME")
    options = parser.parse_args()
    music = load_set(options.folder, options.labels, seed=options.seed)
    others = load_set(*options.others, seed=options.seed)
    both = LabelledSet((*music.items, *(replace(item, label=NOT_MUSIC) for item in others.items)))
    systems = {name: load_system(name) for name in options.systems}
    rows = []
    for name, outcome in cross_validate(both, systems, load_settings(), seed=options.seed).outcomes.items():
        other = outcome.classes.index(NOT_MUSIC)
        is_music, called_music = outcome.truth != other, outcome.scores.argmax(axis=1) != other
        found, refused = np.mean(called_music[is_music]), np.mean(~called_music[~is_music])
        figures = [found, refused, (found + refused) / 2, np.mean(outcome.right[is_music])]
        rows.append([name, *(f"{figure:.1%}" for figure in figures)])
    print(markdown(["system", "music found", "others refused", "mean of the two", "found and rightly named"], rows))
    print(f"\n{hardware()}.")


if __name__ == "__main__":
    run(main)
