"""The commands that write single files keep a person's work too."""

from pathlib import Path
from types import SimpleNamespace

from shop_scenes import save
from typer.testing import CliRunner

from dresscut.cli import app


def test_evaluate_replaces_its_own_files_and_keeps_edited_ones(seen):
    def evaluate(*more):
        ran = CliRunner().invoke(app, ["evaluate", "set", "--json", "r.json", "--sheet", "s.png", *more])
        assert ran.exit_code == 0
        return ran.stderr

    save(Path("set/images/a.png"))
    Path("set/index.csv").write_text("id,subject\na,dress\n")
    evaluate()
    assert not evaluate("--expect", "dress") and '"expect": "dress"' in Path("r.json").read_text()
    Path("r.json").write_text("mine"), Path("s.png").write_text("mine")
    errors = evaluate()
    assert Path("r.json").read_text() == Path("s.png").read_text() == "mine"
    assert all(name in errors and Path(name).exists() for name in ("r.new.json", "s.new.png"))


def test_teach_replaces_its_own_model_and_keeps_any_other(seen, monkeypatch):
    def teach(content):
        taught = SimpleNamespace(name="aux", misfits=(), lessons=(), iou=None, classifier=SimpleNamespace(parent=None))
        taught.to_bytes = content.encode
        monkeypatch.setattr("dresscut.teaching.teach", lambda *arguments, model: taught)
        return CliRunner().invoke(app, ["teach", "set", "--name", "aux"]).stdout

    monkeypatch.setattr("dresscut.teaching.lessons.read_lessons", lambda *arguments: [])
    teach("first")
    assert "wrote aux_.model" in teach("second") and Path("aux_.model").read_text() == "second"
    Path("aux_.model").write_text("a colleague's")
    assert "wrote aux_.new.model" in teach("third") and Path("aux_.model").read_text() == "a colleague's"
