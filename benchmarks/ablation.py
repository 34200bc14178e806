"""Print the bull's-eye score of the default preset with each of its parts taken away."""

from collections import defaultdict
from dataclasses import replace

from app.evaluation.dataset import load_set
from app.evaluation.protocol import SHARES, trials
from app.evaluation.scoring import Scorer
from benchmarks.common import markdown, parser_for, run
from benchmarks.in_process import analyse_all, bulls_eyes, fit_trial, score_trial
from retrieval.preset import Part, load_preset

DEFAULT = load_preset("default")
REFITTED = {
    "Without the category hint": replace(DEFAULT, category_hint=0),
    "Without self-training": replace(DEFAULT, self_training_rounds=0),
    "Without the forest": replace(DEFAULT, experts=(Part("kernel"),)),
    "The forest as the only expert": replace(DEFAULT, experts=(Part("forest"),)),
}
CHANNELS_KEPT = {
    "Everything": {"labels", "diffusion", "cosine", "segments"},
    "Without segments": {"labels", "diffusion", "cosine"},
    "Without diffusion": {"labels", "cosine", "segments"},
    "No fusion: labels alone": {"labels"},
    "No fusion: diffusion alone": {"diffusion"},
    "No fusion: cosine alone": {"cosine"},
}


def main() -> None:
    options = parser_for(__doc__).parse_args()
    labelled = load_set(options.folder, options.labels, seed=options.seed)
    analyses = analyse_all(labelled.items, DEFAULT)
    scorers: dict[str, list[Scorer]] = defaultdict(list)
    for trial in trials(labelled, seed=options.seed):
        model = fit_trial(DEFAULT, trial, analyses)
        for name, kept in CHANNELS_KEPT.items():
            if trial.given or kept != {"labels"}:
                shelf = model.shelves[0]
                shelf = replace(shelf, channels=tuple(channel for channel in shelf.channels if channel[0] in kept))
                scorers[name].append(score_trial(replace(model, shelves=(shelf,)), trial, analyses))
        for name, preset in REFITTED.items() if trial.given else ():
            scorers[name].append(score_trial(fit_trial(preset, trial, analyses), trial, analyses))
    rows = [[name, *bulls_eyes(scored), ""][: 1 + len(SHARES)] for name, scored in scorers.items()]
    print(markdown(["Unlabelled", *(f"{share}%" for share in SHARES)], rows))


if __name__ == "__main__":
    run(main)
