"""Print the accuracy and time of classification systems, and the first of them against each of the others."""

import time

from app.evaluation.classification import output
from app.evaluation.classification.runner import cross_validate, only_classes
from app.evaluation.dataset import load_set
from app.settings import load_settings
from benchmarks.common import hardware, markdown, parser_for, run
from retrieval.systems.table import load_system, summaries

ESC10 = "chainsaw,clock_tick,crackling_fire,crying_baby,dog,helicopter,rain,rooster,sea_waves,sneezing"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--systems", nargs="+", default=list(summaries()), metavar="NAME", help="by default all")
    parser.add_argument("--esc10", action="store_true", help="use only the classes of ESC-10")
    options = parser.parse_args()
    settings = load_settings()
    labelled = load_set(options.folder, options.labels, seed=options.seed)
    if options.esc10:
        labelled = only_classes(labelled, [ESC10])
    began = time.monotonic()
    systems = {name: load_system(name) for name in options.systems}
    evaluation = cross_validate(labelled, systems, settings, seed=options.seed)
    for table in (output.summary, output.comparisons):
        print(markdown(*table(evaluation.outcomes)), end="\n\n")
    for name, reason in evaluation.warnings:
        print(f"{name}: {reason}")
    print(f"{time.monotonic() - began:.0f} s with {settings.processes} workers. {hardware()}.")


if __name__ == "__main__":
    run(main)
