"""The baseline that was published with ESC-50, as a check on the harness."""

from collections.abc import Sequence

from retrieval.systems.base import Classifier, Heard, System, joined
from retrieval.systems.sources import Extract, Source
from retrieval.types import Array

TREES = 500


class MfccForest(System):
    """It uses scikit-learn's forest as it comes, not the ``forest`` expert, so that only the harness is on trial."""

    @property
    def sources(self) -> Sequence[Source]:
        return (Extract("piczak"),)

    def fit(self, sounds: Sequence[Heard], classes: Array, groups: Array) -> Classifier:
        from sklearn.ensemble import RandomForestClassifier

        forest = RandomForestClassifier(TREES, random_state=0).fit(joined(sounds), classes)
        return lambda others: forest.predict_proba(joined(others))


MFCC_FOREST = MfccForest()
