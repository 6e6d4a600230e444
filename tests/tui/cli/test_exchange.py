import json
import shutil

import pytest

from tests.engine.exchange.sessions import csv_rows
from tests.folders import tinted_folder
from tests.tui.cli.test_headless import LIGHT, run  # noqa: F401


@pytest.fixture
def termlabel(run, tmp_path, monkeypatch):  # noqa: F811
    """The command, beside a folder with a session `s` and a sheet of half its labels."""
    monkeypatch.chdir(tmp_path)
    tinted_folder(tmp_path / "squares", each=20)
    rows = [f"{name}/{number}.png,{name}\n" for name in ("red", "blue") for number in range(10)]
    (tmp_path / "half.csv").write_text("".join(rows))
    assert run("init", "squares", "--session", "s", *LIGHT).code == 0
    return run


def labels(name):
    return {row["path"]: row["label"] for row in csv_rows(name)}


def test_import_train_export_and_predict(termlabel, tmp_path):
    assert termlabel("import", "s", "half.csv").out.splitlines() == [
        "Imported 20 labels from 20 rows.",
        "New classes: red, blue",
    ]
    assert "20 items are still undecided" in termlabel("export", "s", "out.csv").out
    termlabel("train", "s")
    said = termlabel("export", "s", "data", "--fill", "--split", "50/50").out
    assert "20 human, 20 auto" in said and "test: 20 items" in said and "auto-labeled" in said
    assert "held-out accuracy" in termlabel("export", "s", "m", "--format", "model").out
    tinted_folder(tmp_path / "new", each=3, seed=9)
    assert "3 blue, 3 red" in termlabel("predict", "m", "new", "--out", "new.csv").out
    assert all(path.startswith(label) for path, label in labels("new.csv").items())


def test_a_bad_row_exits_with_2_and_a_dry_run_reports_as_json(termlabel, tmp_path):
    (tmp_path / "bad.csv").write_text("path,label\nred/0.png,red\n\x1b[2J.png,red\n")
    refused = termlabel("import", "s", "bad.csv")
    assert refused.code == 2 and "line 3: \\x1b[2J.png" in refused.err and not refused.out
    summary = json.loads(termlabel("import", "s", "bad.csv", "--dry-run", "--json").out)
    assert (summary["imported"], len(summary["bad_rows"])) == (1, 1)
    assert json.loads(termlabel("status", "s", "--json").out)["human"] == 0
    assert "No such file" in termlabel("import", "s", "absent.csv").err


def test_an_export_sees_files_added_removed_renamed_and_replaced(termlabel, tmp_path):
    termlabel("import", "s", "half.csv")
    red = tmp_path / "squares" / "red"
    (red / "0.png").unlink()
    (red / "1.png").rename(red / "renamed.png")
    (red / "19.png").replace(red / "2.png")
    shutil.copy(tinted_folder(tmp_path / "new", each=1, seed=9) / "red/0.png", red / "added.png")
    termlabel("export", "s", "out.csv")
    found = labels("out.csv")
    names = ("0", "1", "renamed", "2", "19", "added")
    assert [found.get(f"red/{name}.png") for name in names] == ["red", None, "red", "", None, ""]


def test_a_session_and_its_folder_move_to_another_machine(termlabel, tmp_path):
    termlabel("init", "squares", "--session", "./here", *LIGHT)
    termlabel("import", "./here", "half.csv")
    # A plain copy gives every file a new modification time.
    shutil.copytree("squares", "far/pictures", copy_function=shutil.copyfile)
    shutil.move("here", "far/session")
    shutil.rmtree("squares")
    assert termlabel("export", "far/session", "before.csv", "--only", "human").code == 0
    assert "--root" in termlabel("export", "far/session", "data").err
    assert termlabel("train", "far/session", "--root", "far/pictures").code == 0
    termlabel("export", "far/session", "after.csv", "--only", "human")
    assert labels("before.csv") == labels("after.csv") and len(labels("after.csv")) == 20
