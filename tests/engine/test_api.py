import csv
import shutil

import pytest

import termlabel
from tests.folders import tinted_folder


@pytest.fixture
def folder(tmp_path):
    return tinted_folder(tmp_path / "squares", each=100)


def finish(labeler):
    while asked := labeler.ask():
        assert asked.guess is None or asked.reason not in ("check", "proof", "second_look")
        labeler.answer(asked.path.parent.name)
    return labeler.status()


def test_a_script_labels_a_folder_and_exports_it(folder, tmp_path):
    with termlabel.label(folder, ["red", "blue"], model="weight-free", target=0.9) as labeler:
        assert finish(labeler).phase == "done"
        labeler.export(tmp_path / "labels.csv")
    with (tmp_path / "labels.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert sum(row["path"].startswith(row["label"] + "/") for row in rows) == 200


def test_a_folder_with_a_session_resumes_on_the_same_question(folder):
    with termlabel.label(folder, ["red", "blue"], model="weight-free") as labeler:
        first = labeler.ask()
        labeler.skip()
        second = labeler.ask()
    with termlabel.label(folder, ["blue", "green", "RED"]) as labeler:
        assert labeler.ask() == second
        assert labeler.status().classes == ["red", "blue", "green"]
        assert labeler.undo()
        assert labeler.ask() == first


def test_status_says_what_narrowed_or_voided_a_certificate(folder, tmp_path):
    with termlabel.label(folder, ["red", "blue"], model="weight-free", target=0.9) as labeler:
        finish(labeler)
    shutil.copytree(tinted_folder(tmp_path / "more", 3, seed=1) / "red", folder / "new" / "red")
    with termlabel.resume() as labeler:
        status = labeler.status()
        assert (status.certificate.items, status.items) == (200, 203)
        assert "leaves out 3 files" in status.notes[0]
        assert finish(labeler).certificate.items == 203
        labeler.add_class("green")
        status = labeler.status()
        assert status.certificate is None
        assert "the classes changed" in status.notes[0]


def test_an_unknown_class_is_refused_and_the_question_stays(folder):
    with termlabel.label(folder, ["red", "blue"], model="weight-free") as labeler:
        asked = labeler.ask()
        with pytest.raises(termlabel.UserError, match="no class"):
            labeler.answer("mauve")
        assert labeler.ask() == asked
