import os
import shutil

import pytest

from termlabel.errors import UserError
from termlabel.exchange.destination import Destination
from tests.engine.exchange.sessions import answer, csv_rows, draw, export_to, session_on


@pytest.fixture(autouse=True)
def labeled(session):
    answer(session, {"a.jpg": "cat", "b.png": "dog"})


def tree(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_an_earlier_export_is_replaced_whole(session, tmp_path):
    for _ in range(2):
        export_to(session, tmp_path / "out.csv")
        export_to(session, tmp_path / "out")
        answer(session, {"a.jpg": "dog"})
    assert csv_rows(tmp_path / "out.csv")[0]["label"] == "dog"
    assert not (tmp_path / "out" / "cat").exists()
    assert sorted(os.listdir(tmp_path)) == ["out", "out.csv", "pics"]


@pytest.mark.parametrize(("name", "edited"), [("out.csv", "out.csv"), ("out", "out/cat/notes.txt")])
def test_an_export_that_was_edited_needs_overwrite(session, tmp_path, name, edited):
    export_to(session, tmp_path / name)
    (tmp_path / edited).write_text("my corrections")
    with pytest.raises(UserError, match="--overwrite"):
        export_to(session, tmp_path / name)
    assert (tmp_path / edited).read_text() == "my corrections"
    export_to(session, tmp_path / name, overwrite=True)
    assert b"my corrections" not in tree(tmp_path).values()


def test_another_sessions_export_needs_overwrite(session, tmp_path):
    export_to(session, tmp_path / "out.csv")
    other = session_on(tmp_path / "pics", name="other")
    with other, pytest.raises(UserError, match="--overwrite"):
        export_to(other, tmp_path / "out.csv")


@pytest.mark.parametrize(
    ("name", "format", "cause"),
    [
        ("pics/sorted", "imagefolder", "in the labeled folder"),
        ("pics", "imagefolder", "in the labeled folder"),
        ("shortcut/sorted", "imagefolder", "in the labeled folder"),
        (".", "imagefolder", "holds the labeled files"),
        ("pics/a.jpg", "csv", "name of a picture"),
        ("pics/new.png", "csv", "name of a picture"),
        ("documents", "imagefolder", "holds other files"),
        ("documents", "csv", "not a file"),
        ("documents/thesis.txt", "imagefolder", "not a folder"),
        ("documents/thesis.txt/out.csv", "csv", "cannot be written"),
    ],
)
def test_even_overwrite_spares_the_users_files(session, tmp_path, name, format, cause):
    (tmp_path / "shortcut").symlink_to(tmp_path / "pics")
    (tmp_path / "documents").mkdir()
    (tmp_path / "documents" / "thesis.txt").write_text("years of work")
    before = tree(tmp_path)
    with pytest.raises(UserError, match=cause):
        export_to(session, tmp_path / name, format=format, overwrite=True)
    assert tree(tmp_path) == before


def test_a_linked_subfolder_and_the_session_are_off_limits(tmp_path):
    draw(tmp_path / "elsewhere", ["e.png"])
    (tmp_path / "pics" / "linked").symlink_to(tmp_path / "elsewhere")
    with session_on(tmp_path / "pics", name="linked") as session:
        with pytest.raises(UserError, match="in the labeled folder"):
            export_to(session, tmp_path / "elsewhere" / "out")
        with pytest.raises(UserError, match="inside the session"):
            export_to(session, session.path / "session.db", format="csv", overwrite=True)


def test_a_failure_midway_leaves_the_earlier_export(session, tmp_path, monkeypatch):
    export_to(session, tmp_path / "out")
    before = tree(tmp_path)

    def full(source, target):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(shutil, "copyfile", full)
    with pytest.raises(UserError, match="No space left"):
        export_to(session, tmp_path / "out")
    assert tree(tmp_path) == before


def test_two_exports_cannot_share_a_place(session, tmp_path):
    with Destination(tmp_path / "out.csv", session).draft() as draft:
        with pytest.raises(UserError, match="Another export"):
            export_to(session, tmp_path / "out.csv")
        draft.write_text("first")
    assert (tmp_path / "out.csv").read_text() == "first"
