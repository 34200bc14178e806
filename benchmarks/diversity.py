"""Print how differently classification systems err, as in the thesis's tables 4.2 to 4.4."""

import numpy as np

from app.evaluation.classification.runner import cross_validate, only_classes
from app.evaluation.dataset import load_set
from app.settings import load_settings
from benchmarks.common import markdown, parser_for, run
from benchmarks.systems import ESC10
from retrieval import diversity
from retrieval.systems.chapter4 import EXPERTS
from retrieval.systems.table import load_system

MEASURES = {
    "correlation": diversity.correlation,
    "Q statistic": diversity.q_statistic,
    "disagreement": diversity.disagreement,
    "double fault": diversity.double_fault,
}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--systems", nargs="+", default=[], metavar="NAME", help="by default M1 to M9")
    parser.add_argument("--esc10", action="store_true", help="use only the classes of ESC-10")
    options = parser.parse_args()
    labelled = load_set(options.folder, options.labels, seed=options.seed)
    if options.esc10:
        labelled = only_classes(labelled, [ESC10])
    experts = {f"M{number}": expert for number, expert in enumerate(EXPERTS.experts, 1)}
    systems = {name: load_system(name) for name in options.systems} or experts
    outcomes = cross_validate(labelled, systems, load_settings(), seed=options.seed).outcomes
    correct = np.array([outcome.right for outcome in outcomes.values()])
    for title, measure in MEASURES.items():
        rows = [[name, *(f"{value:.2f}" for value in row)] for name, row in zip(systems, measure(correct), strict=True)]
        print(markdown([title, *systems], rows), end="\n\n")
    print(f"Failure correlation: {diversity.failure_correlation(correct):.2f}.")
    print(f"At least one is right on {correct.any(axis=0).mean():.1%} of the sounds.")


if __name__ == "__main__":
    run(main)
