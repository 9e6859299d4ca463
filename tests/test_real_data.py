"""Against real corpora, which are not part of the repository. These skip where RAMMER_SHARED is absent."""

import json
from collections import Counter

import pytest

from rammer.checkpoint import DEFAULT
from rammer.dataset.build import build
from rammer.dataset.load import load_split
from rammer.evaluation.rouge import rouge
from rammer.readers import read_threads


@pytest.fixture(scope="module")
def iclr(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("real") / "peersum"
    built = build([shared_data / "openreview"], folder, processes=2)
    assert not built.errors
    assert sum(built.manifest["samples"]["all"].values()) + sum(built.manifest["forums_left_out"].values()) == 6548
    return folder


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
    assert trained_on <= {thread.paper_id for thread in load_split(iclr, "train")}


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
