import io
import json
import shutil
import subprocess
import sys

import pytest
from invented import EXAMPLE, ROOT, as_v2, forum, record, review, write_lines

from rammer.drafting import Drafter


@pytest.mark.slow
def test_help_show_and_build_do_not_import_torch(tmp_path):
    dump = write_lines(tmp_path / "dump.jsonl", [forum()])
    program = f"""
import contextlib, sys
from rammer.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
assert main(["show", {str(dump)!r}]) == 0
assert main(["dataset", "build", {str(dump)!r}, "--out", {str(tmp_path / "out")!r}]) == 0
sys.exit(bool({{"torch", "transformers", "datasets"}} & sys.modules.keys()))
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True).returncode == 0


def test_show_draws_the_tree(rammer, tmp_path):
    assert rammer("show", write_lines(tmp_path / "t.json", [forum()])) == (
        0,
        """\
iclr_2021_F Echo
ratings 8, 3 on 1 to 10 (conflict); decision: Reject; has a meta-review
├─ Abstract (2 words)
│    We prune.
├─ Reviewer 1 (rating 8, confidence 4, 3 words)
│  │ Review 1, café.
│  └─ Authors (1 word)
│       Thanks.
└─ Reviewer 2 (rating 3, confidence 4, 3 words)
     Review 2, café.

""",
        "",
    )


def test_show_reads_its_own_json_from_standard_input(rammer, monkeypatch):
    first = rammer("show", EXAMPLE, "--json")[1]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(first.encode())))
    assert rammer("show", "-", "--json") == (0, first, "")


@pytest.mark.parametrize("flags", [(), ("--full",), ("--json",)])
def test_terminal_escapes_are_shown_not_obeyed(rammer, tmp_path, flags):
    nasty = "\x1b[2J\x9b\u202eX\x07\rY"
    path = write_lines(tmp_path / "t.json", [record([review("r", nasty, alias=nasty)], paper_title=nasty)])
    out = rammer("show", path, *flags)[1]
    assert "[2J" in out
    assert not set(out) & set("\x1b\x9b\u202e\x07\r")


def test_draft_prints_the_draft_alone_and_says_what_it_cut(rammer, checkpoint):
    status, out, err = rammer(
        "draft", EXAMPLE, "--model", checkpoint, "--max-input-tokens", 2000, "--decision", "Accept", "--raw"
    )
    assert status == 0
    assert out.strip()
    assert "invented-example" not in out
    assert "cut Reviewer 2 (post-4) to " in err
    assert "the reviewers are split (ratings 7, 3, 5)" in err
    assert "stops unfinished" in err
    assert err.count("read your venue's rule") == 1


def test_draft_does_a_folder_and_one_bad_file_loses_nothing(rammer, checkpoint, tmp_path):
    write_lines(tmp_path / "a.json", [as_v2(forum())])
    (tmp_path / "b.json").write_text('{"notes": [')
    write_lines(tmp_path / "c.json", [record(), record([], paper_id="silent")])
    status, out, err = rammer("draft", tmp_path, "--model", checkpoint, "--json", "--raw")
    drafts = [json.loads(line) for line in out.splitlines()]
    assert status == 2
    assert [draft["paper_id"] for draft in drafts] == ["iclr_2021_F", "p"]
    assert drafts[1]["meta_review"] == Drafter(checkpoint).draft(record()).meta_review
    assert "b.json, line 1: not valid JSON" in err
    assert "silent has no reviews" in err
    assert "[2/2]" in err


def test_a_bad_model_is_named(rammer, backbone, checkpoint, tmp_path):
    for name, file, text in (("cut", "adapter_model.safetensors", "x"), ("new", "config.json", None)):
        shutil.copytree(checkpoint, tmp_path / name)
        path = tmp_path / name / file
        path.write_text(text or path.read_text().replace('"format_version": 1', '"format_version": 9'))
    shutil.copytree(ROOT / "tests/data/format-1/whole", tmp_path / "mute", ignore=shutil.ignore_patterns("tokenizer*"))
    cases = {
        tmp_path / "mute": "tokenizer's files are missing",
        tmp_path: "no config.json",
        backbone: "is a bart model",
        tmp_path / "cut": "cannot be loaded",
    }
    for model, message in (cases | {tmp_path / "new": "upgrade Rammer", tmp_path / "none": "no such folder"}).items():
        status, _, err = rammer("draft", EXAMPLE, "--model", model)
        assert status == 2
        assert f"error: {model}: " in err
        assert message in err


@pytest.mark.slow
def test_rouge_leaves_logging_alone_so_a_warning_is_not_printed_twice():
    program = """
import logging
from rammer.evaluation.rouge import rouge
assert rouge("Pruned heads.", "Pruning head.")["rouge1"] == 100
assert not logging.getLogger().handlers
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True).returncode == 0
