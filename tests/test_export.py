import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from invented import ROOT, record
from safetensors.torch import load_file

from rammer.checkpoint.export import REMOTE_CODE, export
from rammer.drafting import Drafter

# The interpreter of another environment may be named, to try other releases of transformers.
PYTHON = os.environ.get("RAMMER_BARE_PYTHON", sys.executable)
BARE = """
import json, sys

class NotInstalled:
    def find_spec(self, name, path=None, target=None):
        if path is None and "rammer" in name:
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NotInstalled())
import transformers
"""
STRANGER = """
source, copy, auto, record = sys.argv[1:]
model = getattr(transformers, auto).from_pretrained(source, trust_remote_code=True)
processor = transformers.AutoProcessor.from_pretrained(source, trust_remote_code=True)
drafts = [model.generate(**processor([json.loads(record)], decision=d, return_tensors="pt")) for d in (None, "accept")]
model.save_pretrained(copy)
processor.save_pretrained(copy)
print(json.dumps([processor.batch_decode(ids, skip_special_tokens=True)[0] for ids in drafts]))
"""


def stranger(source, copy, auto):
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HOME": f"{copy}-cache"}
    command = [PYTHON, "-I", "-c", BARE + STRANGER, source, copy, auto, json.dumps(record())]
    result = subprocess.run(command, capture_output=True, text=True, env=environment, stdin=subprocess.DEVNULL)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_an_export_works_without_this_package_and_survives_saving(checkpoint, tmp_path):
    export(tmp_path / "hub", checkpoint)
    expected = [Drafter(checkpoint).draft(record(), decision).meta_review for decision in (None, "accept")]
    assert all(expected)
    assert stranger(tmp_path / "hub", tmp_path / "second", "AutoModel") == expected
    assert stranger(tmp_path / "second", tmp_path / "third", "AutoModelForSeq2SeqLM") == expected
    weights = [load_file(tmp_path / name / "model.safetensors") for name in ("hub", "third")]
    torch.testing.assert_close(*weights, atol=0, rtol=0)
    for name in ("hub", "third"):
        assert Drafter(tmp_path / name).draft(record()).meta_review == expected[0]


def test_another_family_exports_too_and_a_baseline_does_not(rammer, tmp_path, monkeypatch):
    stored = ROOT / "tests" / "data" / "format-2"
    export(tmp_path / "hub", stored / "pegasus")
    expected = [Drafter(stored / "pegasus").draft(record(), decision).meta_review for decision in (None, "accept")]
    assert stranger(tmp_path / "hub", tmp_path / "second", "AutoModel") == expected
    monkeypatch.chdir(stored.with_name("format-1"))  # where its backbone is
    assert "needs no export" in rammer("export", tmp_path / "stock", "--model", stored / "stock")[2]


def test_all_remote_code_is_exported_and_installed():
    modules = sorted(path.stem for path in ROOT.glob("*_rammer.py"))
    assert modules == sorted(REMOTE_CODE)
    assert all(f"    {module}\n" in (ROOT / "setup.cfg").read_text() for module in modules)


def test_a_users_model_gets_its_own_card(checkpoint, tmp_path):
    export(tmp_path / "hub", checkpoint)
    card = (tmp_path / "hub" / "README.md").read_text()
    assert "trained on 1 threads (1 of iclr 2021)" in card
    assert "AutoProcessor" in card
    assert "ROUGE" not in card
    assert str(Path(checkpoint).parent.parent) not in "".join(p.read_text() for p in (tmp_path / "hub").glob("*.json"))


def test_an_export_replaces_only_an_export(rammer, checkpoint, tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "thesis.tex").write_text("years of work")
    status, _, err = rammer("export", tmp_path / "mine", "--model", checkpoint)
    assert status == 2
    assert "is not a Rammer export" in err
    assert os.listdir(tmp_path / "mine") == ["thesis.tex"]

    export(tmp_path / "hub", checkpoint)
    (tmp_path / "hub" / "notes.txt").write_text("mine")
    (tmp_path / "hub" / "scores.json").write_text("of another model")
    assert rammer("export", tmp_path / "hub", "--model", checkpoint)[0] == 0
    assert (tmp_path / "hub" / "notes.txt").read_text() == "mine"
    assert not (tmp_path / "hub" / "scores.json").exists()


def test_an_interrupted_export_leaves_the_earlier_one_whole(checkpoint, tmp_path, monkeypatch):
    export(tmp_path / "hub", checkpoint)
    before = {path.name: path.read_bytes() for path in (tmp_path / "hub").iterdir()}
    monkeypatch.setattr("rammer.checkpoint.export.model_card", lambda source: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        export(tmp_path / "hub", checkpoint)
    assert {path.name: path.read_bytes() for path in (tmp_path / "hub").iterdir()} == before
    assert os.listdir(tmp_path) == ["hub"]
