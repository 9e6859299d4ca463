import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented import ROOT, review, write_lines
from labelled import CHOSEN, EDITS, GRADED, LABELS, POSTS, TASKS, span, thread

from rammer.dataset.labels.store import Text, read_labels
from rammer.dataset.points import load_edits, load_labelled
from rammer.errors import InputError

STORED = ROOT / "tests" / "data" / "format-1"


@pytest.fixture
def pack(rammer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *lines: rammer("dataset", "pack", write_lines(tmp_path / "in.jsonl", lines), "--out", "labels.jsonl")


@pytest.fixture
def join(rammer, tmp_path, monkeypatch):
    """Builds with the stored sample of packed labels. Returns what was printed."""
    monkeypatch.chdir(tmp_path)

    def run(*records, labels=STORED / "labels.jsonl", more=()):
        dump = write_lines(tmp_path / "dump.jsonl", records)
        return "".join(rammer("dataset", "build", dump, "--labels", labels, *more)[1:])

    return run


def quoted(record, spans):
    texts = {post["review_id"]: post["comment"] for post in record["reviews"]}
    return [" ".join(texts[s["review_id"]][s["start"] : s["end"]].split()) for s in spans]


def test_packing_takes_the_text_out_and_the_build_puts_it_back(pack, join, tmp_path):
    assert pack(thread() | LABELS, *EDITS)[0] == 0
    packed = (tmp_path / "labels.jsonl").read_text()
    assert [words for words in ("evaluation covers", "attention heads", "lucid", "retraining") if words in packed] == []
    assert "points: 1 of 1 labelled threads matched" in join(thread(), labels="labels.jsonl")
    (record,) = load_labelled("peersum", "train")
    assert {key: record[key] for key in (*LABELS, "edits", "label")} == LABELS | {"edits": EDITS, "label": "train"}
    assert (load_edits("peersum", "train"), load_labelled("peersum", "validation")) == (EDITS, [])


def test_a_point_that_is_worded_as_its_edit_keeps_no_review_text(pack, join, tmp_path):
    assert pack(thread() | GRADED, *EDITS)[0] == 0
    assert "evaluation covers" not in (tmp_path / "labels.jsonl").read_text()
    for labels in ("labels.jsonl", STORED.with_name("format-2") / "labels.jsonl"):
        join(thread(), labels=labels)
        (record,) = load_labelled("peersum", "train")
        assert {key: record[key] for key in GRADED} == GRADED


def test_openings_keep_their_order_and_go_with_a_changed_abstract(pack, join):
    assert pack(thread() | CHOSEN, *EDITS)[0] == 0
    for labels in ("labels.jsonl", STORED.with_name("format-3") / "labels.jsonl"):
        join(thread(), labels=labels)
        (record,) = load_labelled("peersum", "train")
        assert {key: record[key] for key in CHOSEN} == CHOSEN
    join(thread(paper_abstract="A new abstract."), labels="labels.jsonl")
    (record,) = load_labelled("peersum", "train")
    assert (record["opens"], record["cannot_open"], record["worth_quoting"]) == ([], [], CHOSEN["worth_quoting"])


def test_format_1_labels_and_points_still_open(join):
    join(thread())
    for folder in ("peersum", STORED / "dataset-points"):
        (record,) = load_labelled(folder, "train")
        assert {key: record[key] for key in (*LABELS, "edits")} == LABELS | {"edits": EDITS}


@pytest.mark.slow
def test_load_dataset_opens_the_points_and_credits_them(join, tmp_path, monkeypatch):
    from datasets import load_dataset

    assert "model-labelled" not in join(thread()) + (tmp_path / "peersum" / "README.md").read_text()
    (ours,) = read_labels(STORED / "labels.jsonl")
    monkeypatch.setattr("rammer.dataset.labels.joining._embedded", lambda: {"forum_labelled": ours})
    join(thread())
    points = load_dataset("peersum", "points", cache_dir=tmp_path / "cache")["train"]
    assert (points[0]["points"][1], points[0]["edits"]) == (TASKS, EDITS)
    assert "model-labelled" in points.info.description
    assert "model-labelled" in (tmp_path / "peersum" / "README.md").read_text()


def test_other_white_space_moves_the_spans_with_the_text(join):
    join(thread(texts={key: "  " + text.replace(" ", " \r\n") for key, text in POSTS.items()}))
    (record,) = load_labelled("peersum", "train")
    assert quoted(record, record["points"][1]["raised"]) == quoted(thread(), TASKS["raised"])
    assert [edit["text"] for edit in record["edits"]] == [edit["text"] for edit in EDITS]


@pytest.mark.parametrize(
    "changed",
    [thread(texts=POSTS | {"f1": "Fine now."}), thread(reviews=thread()["reviews"][:3])],
    ids=["edited", "deleted"],
)
def test_a_thread_with_a_changed_post_gets_no_labels(join, changed):
    assert "0 of 1 labelled threads matched (1 a labelled post is missing or has other text)" in join(changed)
    with pytest.raises(InputError, match="has no labelled threads"):
        load_labelled("peersum", "train")
    assert "1 of 1 labelled" in join(changed, thread())  # any copy that is unchanged will do


def test_what_the_labeller_did_not_see_is_left_out_and_counted(join):
    first, reply, *rest = thread()["reviews"]
    reviews = [first, review("new", "A general answer.", "r1", "author"), reply | {"reply_to": "new"}, *rest]
    out = join(thread(reviews=reviews, paper_abstract="A new abstract.", label="test"))
    (record,) = load_labelled("peersum", "train")
    assert [(post["review_id"], post["orphan"]) for post in record["reviews"]][:2] == [("r1", False), ("a1", True)]
    assert (record["edits"], record["points"]) == (EDITS[1:], LABELS["points"])
    for remark in ("posts that were not labelled", "the abstract differs", "labelled for train, but in the test split"):
        assert f"1 labelled threads: {remark}" in out


def test_a_thread_needs_no_meta_review(join, rammer, tmp_path):
    assert "peersum: no samples" in join(thread(meta_review=""))
    assert len(load_labelled("peersum", "train")) == 1

    join(thread(meta_review=""), thread("iclr_2021_another_forum"))
    again = ["dataset", "build", "peersum", "--out", "peersum"]
    assert "its config `points` would lose threads" in rammer(*again)[2]
    assert "1 of 1 labelled" in rammer(*again, "--labels", STORED / "labels.jsonl")[1]


def test_packing_adds_to_a_file(pack):
    pack(thread() | LABELS | {"edits": EDITS})
    assert "1 threads added, 1 replaced" in pack(thread() | LABELS, thread("other", label="val") | LABELS)[1]
    assert [(t["split"], len(t["edits"])) for t in read_labels("labels.jsonl")] == [("train", 2), ("validation", 0)]
    assert "2 earlier edits were dropped" in pack(thread() | LABELS | {"points": [TASKS]})[2]


def test_a_span_may_be_a_quote(pack, join):
    pack(thread() | LABELS | {"minor": [{"review_id": "r1", "quote": "Please fix the caption of Table 2."}]})
    join(thread(), labels="labels.jsonl")
    assert load_labelled("peersum", "train")[0]["minor"] == LABELS["minor"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"aspect": "style"}, "`aspect` must be one of novelty"),
        ({"weight": 1}, "`weight` must be one of 2, 3"),
        ({"raised": []}, "at least one span"),
        ({"raised": [span("a1", "We will")]}, "must be in an official_reviewer's text"),
        ({"raised": [{"review_id": "r9", "start": 0, "end": 5}]}, "not in the thread"),
        ({"raised": [{"review_id": "r1", "start": 0, "end": 999}]}, "is not a passage"),
        ({"raised": [{"review_id": "r1", "quote": "The "}]}, "stands 3 times"),
        ({"raised": [{"review_id": "r1", "start": 0}]}, "`end` is missing"),
        ({"raised": [7]}, "wrong type"),
        ({"reply": []}, "has `reply_state`, but no span in `reply`"),
    ],
)
def test_a_bad_label_is_named_and_nothing_is_written(pack, tmp_path, change, message):
    status, _, err = pack(thread("good") | LABELS, thread() | LABELS | {"points": [TASKS | change]})
    assert (status, "in.jsonl, line 2: " in err, message in err) == (2, True, True)
    assert not (tmp_path / "labels.jsonl").exists()


def test_packing_loses_nothing(pack, rammer, tmp_path):
    assert "give that labelled thread in the same command" in pack(*EDITS)[2]
    assert "labelled twice" in pack(thread() | LABELS, thread() | LABELS)[2]
    dump = write_lines(tmp_path / "dump.jsonl", [thread() | LABELS])
    assert "is also an input" in rammer("dataset", "pack", dump, "--out", dump)[2]
    assert "not packed labels" in rammer("dataset", "pack", "in.jsonl", "--out", dump)[2]


def test_newer_or_damaged_labels_are_refused(join, tmp_path):
    stored = json.loads((STORED / "labels.jsonl").read_text())
    for change, message in (({"format_version": 99}, "upgrade Rammer"), ({"minor": [[1, 0, 999]]}, "are damaged")):
        assert message in join(thread(), labels=write_lines(tmp_path / "bad.jsonl", [stored | change]))


@given(st.text("ab \n\t\xa0\u2028", min_size=1), st.data())
def test_a_packed_span_keeps_its_words(text, data):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, len(text)))
    if text[start:end].strip():
        assert text[slice(*Text(text).unpack(*Text(text).pack(start, end)))] == text[start:end].strip()


def test_the_embedded_labels_hold_no_test_thread():
    assert {labels["split"] for labels in read_labels()} == {"train", "validation"}
