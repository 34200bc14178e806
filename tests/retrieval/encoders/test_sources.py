import huggingface_hub
import pytest
from huggingface_hub.errors import RemoteEntryNotFoundError

from retrieval.analysis import text_embedder
from retrieval.encoders.sources import identify
from retrieval.errors import EncoderError
from retrieval.preset import load_preset
from tests.retrieval.encoders.exports import pinned, toy_clap, yamnet


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("whisper-base", ("whisper", "openai/whisper-base")),
        ("Whisper-Large-v3 ", ("whisper", "openai/whisper-large-v3")),
        ("whisper-small.en", ("whisper", "openai/whisper-small.en")),
        ("distil-whisper/distil-small.en", ("whisper", "distil-whisper/distil-small.en")),
        ("CLAP", ("clap", "Xenova/larger_clap_general")),
        ("Xenova/clap-htsat-unfused", ("clap", "Xenova/clap-htsat-unfused")),
    ],
)
def test_names(text, meant):
    assert identify(text) == meant


def test_a_folder_wins_over_a_name_only_if_it_holds_an_encoder(tmp_path):
    (tmp_path / "clap").mkdir()
    (tmp_path / "clap" / "applause.wav").touch()
    assert identify("clap") == ("clap", "Xenova/larger_clap_general")
    toy_clap(tmp_path / "clap")
    assert identify("clap") == ("clap", str(tmp_path / "clap"))


def test_a_linked_file_is_described_beside_the_link(tmp_path):
    path = yamnet(tmp_path / "model.onnx")
    path.symlink_to(path.rename(tmp_path / "blob"))
    assert pinned(tmp_path, "model.onnx").features[0].options["source"] == str(path)


@pytest.mark.parametrize(
    "text", ["yamnet", "whisper-bsae", "./whisper-base", "models/yamnet.onnx", "a/b/c", "~/no/such"]
)
def test_a_mistyped_name_or_path_is_not_sent_to_the_hub(text):
    with pytest.raises(EncoderError, match=f"there is no encoder, file or folder {text}"):
        identify(text)


@pytest.mark.parametrize("text", [".", "pytorch_model.bin"])
def test_other_files_and_folders_are_told_what_is_expected(tmp_path, text):
    (tmp_path / "pytorch_model.bin").touch()
    with pytest.raises(EncoderError, match=r"is no encoder.*model\.safetensors"):
        identify(text)


def test_an_encoder_named_twice_counts_once():
    assert load_preset("default", ["whisper-base", "openai/whisper-base"]) == load_preset("default", ["whisper-base"])


@pytest.mark.parametrize("suffix", ["", "_quantized"])
def test_clap_is_fetched_file_by_file(tmp_path, monkeypatch, suffix):
    repository, asked = toy_clap(tmp_path / "repository", suffix), set()

    def download(source, name):
        asked.add(source)
        if not (repository / name).exists():
            raise RemoteEntryNotFoundError.__new__(RemoteEntryNotFoundError)
        return str(repository / name)

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda source, name: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert text_embedder(pinned(tmp_path, "clap"), tmp_path)("siren").argmax() == 1
    assert asked == {"Xenova/larger_clap_general"}
