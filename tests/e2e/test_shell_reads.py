"""file_read, dir_list and artifact_read."""

import hashlib
import os
import random
import resource

import pytest

from shell import Shell


def test_lines_are_chosen_by_offset_and_limit(box):
    box.write("a", "one\r\ntwo\nthree\nfour")
    with Shell(box) as shell:
        page = shell.call("file_read", path="a", offset=2, limit=2)
        assert page == {
            "path": "a",
            "size": 19,
            "byteOffset": 5,
            "lines": 2,
            "truncated": True,
            "nextByteOffset": 15,
            "nextOffset": 4,
            "body": b"two\nthree\n",
        }
        last = shell.call("file_read", path="a", offset=4, limit=1)
        assert (last["body"], last["lines"], last["truncated"]) == (b"four", 1, False)
        assert shell.call("file_read", path="a", byteOffset=5, offset=3)["body"] == b"four"


def test_an_offset_past_the_end_says_how_many_lines_there_are(box):
    with Shell(box) as shell:
        for content, lines in {"": 0, "a": 1, "a\nb\n": 2, "a\n" * 100_000 + "b": 100_001}.items():
            box.write("a", content)
            for offset in (max(lines + 1, 2), 2**63 - 1):
                error = shell.error("file_read", path="a", offset=offset)
                assert error["lines"] == lines
                assert f"has {lines} line" in error["message"]
            assert not shell.call("file_read", path="a", byteOffset=len(content))["body"]
            assert "bytes" in shell.error("file_read", path="a", byteOffset=1 << 40)["message"]
        assert shell.error("file_read", path="missing")["code"] == "not_found"


@pytest.mark.parametrize("seed", range(4))
def test_pages_add_up_to_the_file_and_split_no_character(box, seed):
    rng = random.Random(seed)
    text = "".join(rng.choices("aé€😀\0\r\n", [9, 9, 9, 9, 1, 1, 2], k=3000)).encode()
    box.write("a", text)
    with Shell(box) as shell:
        read, page = b"", {"truncated": True, "nextByteOffset": 0}
        while page["truncated"]:
            caps = {"maxBytes": rng.randint(4, 200), "limit": rng.randint(1, 5)}
            page = shell.call("file_read", path="a", byteOffset=page["nextByteOffset"], **caps)
            shown = page["body"].decode()
            assert 0 < len(page["body"]) <= caps["maxBytes"]
            assert page["lines"] == len(shown.removesuffix("\n").split("\n")) <= caps["limit"]
            if page["truncated"]:
                assert ("nextOffset" in page) == shown.endswith("\n") == ("\n" in shown)
            read += page["body"]
    assert read == text


def test_any_line_of_a_long_file_is_found(box):
    box.write("a", "".join(f"{n:07}\n" for n in range(1, 300_001)))
    with Shell(box) as shell:
        for line in (2, 16_384, 16_385, 16_386, 299_999, 300_000):
            assert int(shell.call("file_read", path="a", offset=line, limit=1)["body"]) == line
        assert shell.call("file_read", path="a")["nextOffset"] == (256 << 10) // 8 + 1
        page = shell.call("file_read", path="a", limit=16_384)
        assert (page["lines"], page["truncated"]) == (16_384, True)


def test_a_file_of_ten_gigabytes_in_one_line_is_paged_in_little_memory(box):
    size = 10 << 30
    with box.write("huge", "first\n").open("r+b") as file:
        file.seek(size)
        file.write(b"\nlast\n")
        file.truncate(2 * size)
    with Shell(box) as shell:
        page = shell.call("file_read", path="huge", offset=2)
        assert (len(page["body"]), page["lines"], "nextOffset" in page) == (256 << 10, 1, False)
        assert shell.call("file_read", path="huge", offset=3)["body"] == b"last\n"
        assert shell.call("file_read", path="huge", byteOffset=size + 1)["body"] == b"last\n"
        assert shell.error("file_read", path="huge", offset=5)["lines"] == 4
        assert shell.error("artifact_read", path="huge")["code"] == "limit"
        assert shell.error("file_edit", path="huge", old="a", new="b")["code"] == "limit"
        assert shell.call("file_write", path="huge", text="", preview=True)["truncated"]
        with open(f"/proc/{shell.process.pid}/statm") as memory:
            assert int(memory.read().split()[1]) * resource.getpagesize() < 40 << 20


def test_a_long_scan_can_be_cancelled(box):
    with box.write("long", "").open("r+b") as file:
        file.writelines([b"x" * (1 << 20)] * 128)
    with Shell(box) as shell:
        shell.write(b'{"id":1,"op":"file_read","path":"long","offset":2}\n{"cancel":1}\n')
        assert shell.reply(1)["error"]["code"] == "cancelled"


def test_an_artifact_is_the_whole_file_and_its_digest(box):
    content = random.Random(1).randbytes(100_000)
    box.write("a", content)
    with Shell(box) as shell:
        result = shell.call("artifact_read", path="a", maxBytes=len(content))
        assert result["body"] == content
        assert result["contentRef"] == "blob:" + hashlib.sha256(content).hexdigest()
        assert shell.error("artifact_read", path="a", maxBytes=len(content) - 1)["code"] == "limit"


def test_a_directory_is_listed_in_order_with_types(box):
    box.host("printf abc > b; mkdir a; ln -s nowhere c; mkfifo .d")
    with Shell(box) as shell:
        listing = shell.call("dir_list", path=".")
        assert listing["body"] == b".d\na/\nb\nc -> nowhere\n"
        assert listing["entries"] == [
            {"name": ".d", "type": "fifo"},
            {"name": "a", "type": "directory"},
            {"name": "b", "type": "file", "size": 3},
            {"name": "c", "type": "symlink", "target": "nowhere"},
        ]
        assert shell.call("dir_list", path="a")["count"] == 0
        assert "not a directory" in shell.error("dir_list", path="b")["message"]
        assert shell.error("dir_list", path="..")["rule"] == "read"


@pytest.mark.parametrize(
    ("caps", "shown", "count"),
    [
        ({}, 1000, 1200),
        ({"maxItems": 3}, 3, 1200),
        ({"maxShownBytes": 14}, 2, 1200),
        ({"maxBytes": 6000}, 1000, 1200),
        ({"maxBytes": 24}, 4, 4),
    ],
)
def test_a_listing_keeps_within_its_caps_and_marks_the_cut(box, caps, shown, count):
    names = [f"{n:04}" for n in range(1200)]
    first = box.write(names[0], "")
    for name in names[1:]:
        os.link(first, box.work / name)
    with Shell(box) as shell:
        listing = shell.call("dir_list", **caps)
    assert [entry["name"] for entry in listing["entries"]] == names[:shown]
    assert listing["body"].decode().split() == names[:count]
    assert (listing["count"], listing["shownBytes"]) == (count, 5 * shown)
    assert listing["truncated"] == bool(listing["notes"]) == (count < 1200)
