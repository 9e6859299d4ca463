"""What an earlier release wrote must open in every later one. Never rewrite tests/data/format-*: add to them."""

import pytest
from invented import ROOT, outline, record, review

from rammer.dataset.load import load_split
from rammer.drafting import Drafter

STORED = ROOT / "tests" / "data" / "format-1"


def test_a_format_1_dataset(tmp_path):
    from datasets import load_dataset

    (thread,) = load_split(STORED / "dataset", "train")
    assert (thread.meta_review, thread.accepted, thread.is_conflict) == ("Reviewers differ.", False, True)
    assert outline(thread) == [
        ("Reviewer 1", None, 8, 4, "Review 1, café."),
        ("Authors", 0, None, None, "Thanks."),
        ("Reviewer 2", None, 3, 4, "Review 2, café."),
    ]
    assert (
        load_dataset(str(STORED / "dataset"), "conflict", cache_dir=tmp_path)["train"][0]["paper_id"] == thread.paper_id
    )


@pytest.mark.parametrize("kind", ["adapter", "whole"])
def test_a_format_1_checkpoint_writes_what_it_learnt(kind, monkeypatch):
    monkeypatch.chdir(STORED)  # the adapter names its backbone by a relative path
    drafter = Drafter(kind)
    assert [drafter.draft(record(), decision).meta_review for decision in ("accept", "reject")] == [
        "Take it.",
        "Leave it.",
    ]


@pytest.mark.parametrize("kind", ["led", "pegasus", "stock"])
def test_a_format_2_checkpoint_writes_what_it_learnt(kind, monkeypatch):
    monkeypatch.chdir(STORED)  # the stock adapter's backbone is that of format 1
    reviews = [review("r", text, rating=5) for text in ("Sound and new.", "Flawed, and old too.")]
    drafts = Drafter(f"../format-2/{kind}").draft_batch([record([one]) for one in reviews])
    assert [draft.meta_review for draft in drafts] == ["Take it.", "Leave it."]


def test_a_format_4_checkpoint_rates_as_it_learnt():
    drafter = Drafter(STORED.parent / "format-4" / "pooled")
    threads = [record([review("r", text, rating=5)]) for text in ("Sound and new.", "Flawed, and old too.")]
    assert [round(drafter.predict(thread).documents[-1].rating) for thread in threads] == [8, 3]


@pytest.mark.parametrize("kind", ["relations", "causal"])
def test_a_format_3_checkpoint_writes_what_it_learnt(kind):
    reviews = [review("r", text, rating=5) for text in ("Sound and new.", "Flawed, and old too.")]
    drafts = Drafter(STORED.parent / "format-3" / kind).draft_batch([record([one]) for one in reviews])
    assert [(draft.meta_review, draft.unfinished) for draft in drafts] == [("Take it.", False), ("Leave it.", False)]
