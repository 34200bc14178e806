from pathlib import Path

import pytest

from app.audio.tags import LONGEST_DESCRIPTION, MOST_KEYWORDS, Tags, read_tags
from tests.audio_files import chunk, decode, encode, tone, wav


def tags_of(data, name="sound"):
    return read_tags(Path(name), decode(data)[1])


def with_chunks(*chunks):
    return wav(b"\1\2\3\4" * 50, after=b"".join(chunks))


@pytest.mark.parametrize("kind", ["mp3", "flac", "ogg", "opus", "m4a", "wv"])
def test_title_comment_and_genre(kind):
    data = encode(tone(), kind=kind, tags={"title": "Porte lourde é", "comment": "slams\nshut", "genre": "Door; Wood"})
    assert tags_of(data) == Tags("Porte lourde é; slams shut", ("Door", "Wood"))


def test_bwf_description_survives_an_info_comment():
    info = chunk(b"LIST", b"INFO" + chunk(b"ICMT", b"close\0") + chunk(b"IKEY", b"oak, door,OAK\0"))
    assert tags_of(with_chunks(chunk(b"bext", b"Door slam".ljust(602, b"\0")), info)) == Tags(
        "Door slam; close", ("oak", "door")
    )


def test_only_the_note_is_kept_of_a_recorders_fields():
    bext = chunk(b"bext", b"sTAKE=3\r\nsNOTE=wind in reeds\r\nsTRK1=Boom\r\n".ljust(602, b"\0"))
    ixml = chunk(b"iXML", b"<BWFXML><NOTE>Wind in reeds</NOTE><SPEED><NOTE>x</NOTE></SPEED></BWFXML>  \0\0")
    assert tags_of(with_chunks(bext, ixml)) == Tags("wind in reeds")


def test_ixml_user_fields():
    xml = b'<?xml version="1.0"?><BWFXML><USER><DESCRIPTION>Salt &amp; sea</DESCRIPTION><CATID>WATRSurf</CATID></USER>'
    assert tags_of(with_chunks(chunk(b"iXML", xml + b"</BWFXML>"))) == Tags("Salt & sea", ("WATRSurf",))


@pytest.mark.parametrize("xml", [b"<BWFXML><NOTE>cut", b'<!DOCTYPE a [<!ENTITY e "x">]><a><NOTE>&e;</NOTE></a>'])
def test_unusable_ixml_is_ignored(xml):
    assert tags_of(with_chunks(chunk(b"iXML", xml))) == Tags()


def test_odd_bytes_and_control_characters_become_plain_text():
    info = chunk(b"LIST", b"INFO" + chunk(b"INAM", b"For\xeat\x1b[2J\0"))
    assert tags_of(with_chunks(info)) == Tags("For\ufffdt [2J")


def test_sizes_are_bounded():
    tags = {"title": "a" * 9000, "keywords": ",".join(map(str, range(999)))}
    found = tags_of(encode(tone(), kind="flac", tags=tags))
    assert (len(found.description), len(found.keywords)) == (LONGEST_DESCRIPTION, MOST_KEYWORDS)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("DOORWood_Barn Door Slam_JS_Farm.wav", Tags("Barn Door Slam", ("DOORWood",))),
        ("RAIN-Night_On Tin Roof_JS_Farm_take 2.wav", Tags("On Tin Roof", ("RAIN", "Night"))),
        ("SWIFT_20240501_053000_01.wav", Tags()),
        ("dog_bark_far_01.wav", Tags()),
    ],
)
def test_ucs_names(name, expected):
    assert tags_of(with_chunks(), name) == expected
