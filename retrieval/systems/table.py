"""The systems that can be evaluated. To add one, write its recipe and give it a line here. Importing this is cheap."""

from typing import TYPE_CHECKING

from retrieval.errors import PresetError
from retrieval.preset import PRESET_NAMES, load_preset
from retrieval.registry import load

if TYPE_CHECKING:
    from retrieval.systems.base import System

SYSTEMS: dict[str, tuple[str, str]] = {
    # name: (module.ATTRIBUTE of an instance in this package, summary)
    "mfcc": ("chapter3.MFCC", "thesis M1: averaged MFCC, SVM"),
    "sdf": ("chapter3.SDF", "thesis M2: spectral dynamic features, nearest neighbours"),
    "nb-acf": ("chapter3.NB_ACF", "thesis M3: narrow-band autocorrelation, SVM"),
    "gammatone-wavelet": ("chapter3.GAMMATONE_WAVELET", "thesis M4: gammatone wavelet energies, SVM"),
    "wavelet-packet": ("chapter3.WAVELET_PACKET", "thesis M5: discriminant wavelet packets, LDA, SVM"),
    "mp-gabor": ("chapter3.MP_GABOR", "thesis M6: matching pursuit of Gabor atoms, SVM"),
    "modified-mp-gabor": ("chapter3.MODIFIED_MP_GABOR", "thesis M7: orthogonal pursuit in an adapted dictionary, SVM"),
    "spectrogram": ("chapter3.SPECTROGRAM", "thesis M8: the spectrogram itself, feed-forward network"),
    "log-gabor": ("chapter3.LOG_GABOR", "thesis M9: log-Gabor filtered spectrogram, mutual information, SVM"),
    "nbtf": ("chapter3.NBTF", "thesis M10: narrow-band time-frequency features, SVM"),
    "numap": ("chapter3.NUMAP", "thesis M11: non-uniform scale-frequency map, PCA, LDA, SVM"),
    "mfcc+nbtf": ("chapter3.MFCC_NBTF", "thesis M1 and M10 joined, SVM"),
    "mfcc-static": ("chapter3.MFCC_STATIC", "thesis M1 without the derivatives, whose averages are nearly 0"),
    "para-boost": ("chapter4.PB1", "thesis PB1: an SVM on the scores of M1 to M9"),
    "pb2": ("chapter4.PB2", "thesis PB2: an SVM on their choices"),
    "pb3": ("chapter4.PB3", "thesis PB3: an SVM on the scores of their choices"),
    "pb4": ("chapter4.PB4", "thesis PB4: an SVM for each pair of classes, and a vote"),
    "hpb": ("chapter4.HPB", "thesis HPB: PB1 with AdaBoost as every expert"),
    "gpb": ("chapter4.GPB", "thesis GPB: PB1 for each of two clusters of sounds"),
    "forward-search": ("chapter4.FORWARD_SEARCH", "PB1 on the experts that forward sequential search chooses"),
    "dcs-la": ("chapter4.DCS_LA", "thesis baseline: the expert that is best among a sound's neighbours"),
    "bks": ("chapter4.BKS", "thesis baseline: a table of the experts' joint choices"),
    "psd-nn": ("awareness.PSD_NN", "situational awareness: power spectral density, nearest neighbour, by the second"),
    "filterbank-nn": ("awareness.FILTERBANK_NN", "situational awareness: gammatone envelopes, nearest neighbour"),
    "rasta-rnn": ("awareness.RASTA_RNN", "situational awareness: RASTA-PLP, recurrent network"),
    "pnn": ("music.PNN", "segmentation, EMFCC-EPNCC, probabilistic network: music or not, then the instrument"),
    "reassigned-single": ("surveillance.SINGLE", "surveillance: reassigned spectrogram, one log-Gabor filter, SVM"),
    "reassigned-bank": ("surveillance.BANK", "surveillance: the mean of twelve log-Gabor filters"),
    "reassigned-patches": ("surveillance.PATCHES", "surveillance: that mean in three ranges of frequency"),
    "bird-src": ("birds.BIRD_SRC", "birds: HOG of syllables, SVM candidates, sparse representation"),
    "bird-src-lbp": ("birds.BIRD_SRC_LBP", "birds: the same, with LBP for the sparse representation"),
    "bird-candidates": ("birds.BIRD_CANDIDATES", "birds: the SVM's ranking alone"),
    "mfcc-forest": ("piczak.MFCC_FOREST", "the ESC-50 baseline: MFCC and zero-crossing statistics, random forest"),
}


def summaries() -> dict[str, str]:
    """Return one line on each system, the presets first."""
    presets = {name: f"a library with the {name} preset, asked for a clip's label" for name in PRESET_NAMES}
    return presets | {name: summary for name, (_, summary) in SYSTEMS.items()}


def load_system(name: str) -> "System":
    if name in PRESET_NAMES:
        from retrieval.systems.library import LibrarySystem

        return LibrarySystem(load_preset(name))
    if name not in SYSTEMS:
        raise PresetError(f"there is no system {name!r}: choose from {', '.join(summaries())}")
    system: System = load("systems", name, SYSTEMS[name][0])
    return system
