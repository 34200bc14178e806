"""The names that a preset may use. To add a part, write its file and register its name here.

A class is imported when it is first asked for, so naming a part costs nothing. ``"Class"`` lives in
``retrieval/<kind>/<name>.py``, with underscores for hyphens; ``"some.module.Class"`` lives in that module of the kind.
"""

from importlib import import_module
from typing import Any

from retrieval.errors import PresetError

PAPERS_EXTRA = {"librosa": "librosa", "numba": "numba", "pywt": "PyWavelets", "skimage": "scikit-image"}
"""The optional libraries, by the name of their module. A part that needs one imports it at the top of its file."""

PARTS = {
    "features": {
        "texture": "Texture",
        "pitch": "Pitch",
        "mfcc": "Mfcc",
        "whisper": "Whisper",
        "onnx": "Onnx",
        "clap": "Clap",
        "cepstrum": "thesis.cepstra.Cepstrum",
        "thesis-mfcc": "thesis.cepstra.ThesisMfcc",
        "sdf": "thesis.cepstra.SpectralDynamics",
        "nb-acf": "thesis.nb_acf.NbAcf",
        "gammatone-wavelet": "thesis.gammatone_wavelet.GammatoneWavelet",
        "wavelet-packet": "thesis.wavelet_packet.WaveletPacket",
        "mp-gabor": "thesis.gabor.MpGabor",
        "modified-mp-gabor": "thesis.gabor.ModifiedMpGabor",
        "nbtf": "thesis.gabor.Nbtf",
        "numap": "thesis.gabor.Numap",
        "spectrogram": "thesis.spectrogram.Spectrogram",
        "log-gabor": "thesis.spectrogram.LogGabor",
        "piczak": "Piczak",
        "psd": "Psd",
        "filterbank": "Filterbank",
        "rasta-plp": "RastaPlp",
        "emfcc-epncc": "EmfccEpncc",
        "reassigned": "Reassigned",
        "syllables": "Syllables",
    },
    "experts": {
        "linear": "Linear",
        "kernel": "Kernel",
        "forest": "Forest",
        "svm": "Svm",
        "knn": "Knn",
        "pnn": "Pnn",
        "rnn": "Rnn",
        "src": "Src",
        "adaboost": "Adaboost",
        "mlp": "Mlp",
    },
    "channels": {
        "labels": "LabelAgreement",
        "diffusion": "Diffusion",
        "cosine": "Cosine",
        "segments": "SegmentMatch",
        "description": "DescriptionMatch",
        "top-labels": "TopLabels",
        "mapped-energy": "MappedEnergy",
        "euclidean": "Euclidean",
    },
    "labellers": {
        "experts": "Experts",
        "by-category": "ByCategory",
    },
    "fusions": {
        "weighted": "Weighted",
        "ranks": "Ranks",
    },
}


def lookup(kind: str, name: str) -> Any:
    """Return the class registered under ``name``."""
    if name not in PARTS[kind]:
        raise PresetError(f"{name!r} is not among the {kind}: choose from {', '.join(PARTS[kind])}")
    return load(kind, name, PARTS[kind][name])


def load(kind: str, name: str, place: str) -> Any:
    """Import what ``place`` points to in the package ``retrieval.<kind>``."""
    module, _, attribute = place.rpartition(".")
    try:
        return getattr(import_module(f"retrieval.{kind}.{module or name.replace('-', '_')}"), attribute)
    except ModuleNotFoundError as error:
        library = PAPERS_EXTRA.get((error.name or "").partition(".")[0])
        if library is None:
            raise
        raise PresetError(f"{name} needs {library}: pip install '.[papers]' in Soundalike's checkout") from error
