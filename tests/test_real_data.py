"""Against real corpora, which are not part of the repository. These skip where RAMMER_SHARED is absent."""

import json
import lzma
import runpy
from collections import Counter
from statistics import fmean

import pytest

from rammer.checkpoint import DEFAULT
from rammer.dataset.build import build
from rammer.dataset.labels.store import read_labels
from rammer.dataset.load import load_split
from rammer.dataset.points import load_labelled
from rammer.evaluation.deciding import Deciding
from rammer.evaluation.measures import lead_sentences
from rammer.evaluation.rouge import rouge
from rammer.readers import read_threads
from rammer.thread.record import from_record


@pytest.fixture(scope="module")
def iclr(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real") / "peersum"
    built = build([shared_data / "openreview"], folder, processes=2)
    assert not built.errors
    assert sum(built.manifest["samples"]["all"].values()) + sum(built.manifest["forums_left_out"].values()) == 6548
    return folder


def lines(path):
    with lzma.open(path) as stream:
        return [json.loads(line) for line in stream]


def with_text(labels, record):
    """Each span as its words, since a published span ends without white space."""
    if isinstance(labels, list):
        return [with_text(item, record) for item in labels]
    if not isinstance(labels, dict):
        return labels
    if "start" not in labels:
        return {key: with_text(value, record) for key, value in labels.items() if key != "sentences"}
    texts = {"": record["paper_abstract"]} | {post["review_id"]: post["comment"] for post in record["reviews"]}
    return labels["review_id"], labels["start"], texts[labels["review_id"]][labels["start"] : labels["end"]].rstrip()


def test_every_published_label_joins_the_real_dumps_as_it_was_made(shared_data, iclr, tmp_path):
    later = [shared_data / "openreview_partial/iclr_2024.jsonl.xz", shared_data / "peerread/neurips_2023.jsonl.xz"]
    build(later, tmp_path / "later")
    count = 0
    for split in ("train", "validation"):
        joined = {r["paper_id"]: r for folder in (iclr, tmp_path / "later") for r in load_labelled(folder, split)}
        count += len(joined)
        edits = lines(shared_data.parent / "points" / f"edits_{split}.jsonl.xz")
        for made in lines(shared_data.parent / "points" / f"{split}.jsonl.xz"):
            found = joined[made["paper_id"]]
            for key in ("about", "points", "minor"):
                assert with_text(found[key], found) == with_text(made[key], made)
            own = with_text([edit for edit in edits if edit["paper_id"] == made["paper_id"]], made)
            assert with_text(found["edits"], found)[: len(own)] == own
    assert count == len(read_labels())


def test_points_are_counted_as_by_the_scorer_that_came_with_the_labels(shared_data, rammer, tmp_path):
    reference = runpy.run_path(str(shared_data.parent / "points" / "score.py"))
    labelled = shared_data.parent / "points" / "validation.jsonl.xz"
    digests = [json.loads(line) for line in rammer("digest", labelled, "--no-model", "--json")[1].splitlines()]
    without_points = [{key: value for key, value in digest.items() if key != "points"} for digest in digests]
    shuffled = [r | {"points": [p | {"raised": p["raised"][::-1]} for p in r["points"][::-1]]} for r in lines(labelled)]
    for rows in (digests, without_points, shuffled):
        (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, rows)))
        (system,) = json.loads(rammer("evaluate", tmp_path / "p.jsonl", labelled, "--metrics", "points", "--json")[1])[
            "systems"
        ]
        ours = {key: (score["right"], score["of"]) for key, score in system["scores"]["all"].items()}
        theirs = reference["score"](reference["load"](labelled), reference["load"](tmp_path / "p.jsonl"))
        assert ours == {name.replace(" ", "_").replace("-", "_"): counts for name, counts in theirs.items()}


def test_the_deciding_measure_tells_a_concern_from_the_rest_of_the_thread(iclr):
    def is_edited(record):
        """Some labelled concerns have no sentence that an edit could be made from."""
        deciding = {n for n, point in enumerate(record["points"]) if (point["kind"], point["weight"]) == ("concern", 3)}
        return record["edits"] and deciding <= {edit["point"] for edit in record["edits"] if edit["kind"] == "concern"}

    records = list(filter(is_edited, load_labelled(iclr, "train")))
    metric = Deciding(records)

    def stated(draft):
        return fmean(case for r in records for case in metric.judge({"meta_review": draft(r)}, r)["deciding_stated"])

    def edits(*kinds):
        return lambda record: "\n".join(edit["text"] for edit in record["edits"] if edit["kind"] in kinds)

    assert stated(edits("concern")) > 0.9
    assert stated(edits("about", "strength", "reply")) < 0.02
    assert stated(lambda record: lead_sentences(from_record(record))) < 0.06


def test_the_rebuild_matches_the_authors_records(shared_data, iclr):
    ours, outcomes = {thread.paper_id: thread for thread in read_threads(iclr)}, Counter()
    for theirs in read_threads(shared_data / "peersum_official_sample.jsonl"):
        if not "iclr_2018" < theirs.paper_id < "iclr_2022":
            continue
        rebuilt = ours[theirs.paper_id]
        assert (rebuilt.meta_review, rebuilt.title, rebuilt.accepted) == (
            theirs.meta_review,
            theirs.title,
            theirs.accepted,
        )
        mine, official = (
            {p.id: (p.parent, p.writer, p.rating, p.confidence, p.text.strip()) for p in t.posts}
            for t in (rebuilt, theirs)
        )
        orphaned = set()  # the authors' crawler drops a reply whose parent is missing, and all under it
        for post in rebuilt.posts:
            if post.orphan or post.parent in orphaned:
                orphaned.add(post.id)
        assert {key: value for key, value in mine.items() if key not in orphaned} == official
        outcomes[bool(orphaned)] += 1
    assert outcomes == {False: 26, True: 1}


def test_the_embedded_checkpoint_saw_only_training_threads(iclr):
    trained_on = set((DEFAULT / "training_ids.txt").read_text().split())
    assert trained_on
    held_out = {thread.paper_id for split in ("validation", "test") for thread in load_split(iclr, split)}
    assert trained_on & {thread.paper_id for thread in load_split(iclr, "train")}
    assert not trained_on & held_out


@pytest.mark.parametrize(
    ("file", "count", "top"),
    [
        ("openreview_partial/agents4science_2025", 43, 6),
        ("openreview_partial/iclr_2023", 206, 10),
        ("openreview_partial/iclr_2024", 1478, 10),
        ("peerread/neurips_2023", 3120, 10),
        ("peerread/neurips_2025", 314, 6),
    ],
)
def test_every_forum_of_the_other_venues_is_read(shared_data, file, count, top):
    threads = list(read_threads(shared_data / f"{file}.jsonl.xz"))
    assert len({thread.paper_id for thread in threads}) == count
    assert all(thread.ratings and thread.rating_scale.high == top for thread in threads)
    assert all(post.text.strip() for thread in threads for post in thread.posts if post.is_rated_review)


def test_rouge_gives_the_papers_printed_figures(shared_data):
    rows = [json.loads(line) for line in (shared_data / "rouge_appendix.jsonl").read_bytes().splitlines()]
    assert len(rows) == 15
    for row in rows:
        scores = rouge(row["prediction"], row["reference"])
        assert scores == pytest.approx({variant: 100 * float(row[variant]) for variant in scores}, abs=0.005)
