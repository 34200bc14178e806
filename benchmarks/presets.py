"""Print quality against indexing time for each preset, and for a larger encoder."""

from statistics import median

from app.evaluation.dataset import load_set
from app.evaluation.protocol import SHARES, trials
from benchmarks.common import hardware, markdown, parser_for, run
from benchmarks.in_process import analyse_all, bulls_eyes, fit_trial, score_trial
from benchmarks.product import Product, scratch_folder
from benchmarks.speed import write_partial_labels
from retrieval.preset import load_preset

CHOICES = {
    "`--preset offline`": ("offline", []),
    "`default`": ("default", []),
    "`--encoder whisper-base`": ("default", ["whisper-base"]),
}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="of each timed `index`, which has half the labels")
    options = parser.parse_args()
    labelled = load_set(options.folder, options.labels, seed=options.seed)
    rows: list[list[str]] = []
    with scratch_folder() as scratch:
        labels = write_partial_labels(options.folder, options.labels, scratch / "half.csv", unlabelled=50, seed=0)
        for title, (name, encoders) in CHOICES.items():
            preset = load_preset(name, encoders)
            analyses = analyse_all(labelled.items, preset)
            planned = trials(labelled, seed=options.seed)
            scorers = [score_trial(fit_trial(preset, trial, analyses), trial, analyses) for trial in planned]
            products = (Product(scratch / f"{len(rows)}-{turn}", name, encoders) for turn in range(options.repeats))
            seconds = median(product.index(options.folder, labels)[0] for product in products)
            rows.append([title, *bulls_eyes(scorers), f"{seconds:.1f} s"])
    print(markdown(["Unlabelled", *(f"{share}%" for share in SHARES), "`index`"], rows))
    print(f"\n{hardware()}.")


if __name__ == "__main__":
    run(main)
