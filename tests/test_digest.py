import json
import os
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from invented import EXAMPLE, NASTY, ROOT, as_v2, forum, record, review, write_lines
from loopback import serve

from rammer.digest import Digester
from rammer.readers import read_threads
from rammer.thread.aspects import judgements

SEEDS = "The results lack error bars over random seeds."
MEMORY = "The memory cost of the pruning criterion is not discussed."


@pytest.fixture
def digester():
    """These tests hold the rules to their frozen behaviour."""
    return Digester(use_model=False)


def discussion(*later, text=f"Weaknesses:\n1. {SEEDS}\n2. {MEMORY}"):
    return record([review("r", text, rating=4, alias="Reviewer 1"), *later])


def authors(text, to="r", review_id="a", **more):
    return review(review_id, text, to, "author", **more)


def reviewer(text, to="a"):
    return review("f", text, to, alias="Reviewer 1")


def about(digest, words):
    (concern,) = [concern for concern in digest.concerns if words in concern.quote]
    return concern


def quotes_in(value):
    if isinstance(value, dict):
        yield from [value] * ("quote" in value)
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from quotes_in(item)


def test_the_example(digester):
    (thread,) = read_threads(EXAMPLE)
    digest = digester.digest(thread)
    rows = [(r.alias, r.rating, r.score_change and r.score_change.state, bool(r.last_words)) for r in digest.reviewers]
    assert rows == [("Reviewer 1", 7, "kept", True), ("Reviewer 2", 3, None, True), ("Reviewer 3", 5, None, False)]
    assert (digest.concerns[0].aspect, digest.concerns[0].name) == ("novelty", "Reviewer 2")
    assert "Appendix B" in about(digest, "500 calibration").replies[0].quote
    assert any("clearly written" in strength.quote for strength in digest.strengths)
    assert digest.standing == "split"


@pytest.mark.parametrize(
    ("answer", "state"),
    [
        ("We have added error bars over five random seeds.", "done"),
        ("We will add error bars over five random seeds.", "promised"),
        ("We have added a seed, and we will add error bars over random seeds.", "promised"),
        ("We agree that error bars over random seeds are missing.", "conceded"),
        ("We disagree that error bars over random seeds are needed.", "disputed"),
        ("Error bars across seeds are in Table 9.", "explained"),
        ("Thank you for your time.", "no reply found"),
    ],
)
def test_answers(digester, answer, state):
    digest = digester.digest(discussion(authors(answer)))
    assert about(digest, "error bars").answer == state
    assert about(digest, "memory cost").answer == "no reply found"


def test_a_quoted_question_is_the_anchor_and_not_the_answer(digester):
    digest = digester.digest(discussion(authors(f"> {MEMORY}\n\nIt needs 2 GB.\n\n> {SEEDS}\n\nTable 9 has them.")))
    assert [about(digest, w).replies[0].quote for w in ("memory", "seeds")] == ["It needs 2 GB.", "Table 9 has them."]


def test_labels_are_anchors_but_a_quote_outweighs_them(digester):
    by_label = digester.digest(discussion(authors("W2: It needs 2 GB.\n\nW1: Our Table 9 has them.")))
    assert "Table 9" in about(by_label, "seeds").replies[0].quote
    renumbered = digester.digest(discussion(authors(f"W1: {MEMORY}\n\nIt needs 2 GB.\n\nW2: {SEEDS}\n\nSee Table 9.")))
    assert about(renumbered, "memory").replies[0].quote == "It needs 2 GB."


def test_parts_and_top_level_posts_are_searched_and_follow_ups_go_by_signature(digester):
    digest = digester.digest(
        discussion(
            authors("(1/2) Thank you."),
            authors("(2/2) We have added error bars over random seeds.", "a", "b"),
            authors("We will discuss the memory cost of the criterion.", "p", "general"),
            reviewer("My concern about error bars over seeds is resolved.", "general"),
        )
    )
    assert [about(digest, w).replies[0].review_id for w in ("seeds", "memory")] == ["b", "general"]
    assert (about(digest, "seeds").follow_up.state, about(digest, "memory").follow_up) == ("satisfied", None)


def test_a_pointer_is_followed_or_reported(digester):
    pointer = authors(f"> {SEEDS}\n\nPlease see the general response.")
    digest = digester.digest(discussion(pointer, authors("We ran five seeds.", "p", "general")))
    assert (about(digest, "seeds").replies[0].review_id, digest.warnings) == ("general", [])
    assert "a general response, which was not found" in digester.digest(discussion(pointer)).warnings[0]


@pytest.mark.parametrize(
    ("words", "seeds", "memory"),
    [
        ("Thank you. I have raised my score.", None, None),
        ("All my concerns have been addressed.", "satisfied", "satisfied"),
        ("The rebuttal addressed most of my concerns.", "partly", "partly"),
        ("If you addressed my concerns, I would raise my score.", None, None),
        ("Thanks for the pictures, which answer my question.", None, None),
        ("Thank you for trying to address my concerns.", None, None),
        ("I raise my score. The memory cost is still not discussed.", None, "still objects"),
        (
            "I am satisfied with the error bars over seeds, but the memory cost is still unclear.",
            "satisfied",
            "still objects",
        ),
        ("> We have addressed the concerns.\nNoted.", None, None),
    ],
)
def test_a_follow_up_needs_the_reviewers_own_words(digester, words, seeds, memory):
    digest = digester.digest(discussion(authors("We have addressed the concerns."), reviewer(words)))
    assert [(f := about(digest, w).follow_up) and f.state for w in ("seeds", "memory")] == [seeds, memory]


def test_an_edited_review_is_a_follow_up(digester):
    digest = digester.digest(
        discussion(text=f"{SEEDS} {'It prunes heads. ' * 9}\n\nUpdate: My concerns are addressed.")
    )
    assert [concern.follow_up.state for concern in digest.concerns] == ["satisfied"]
    assert "addressed" in digest.reviewers[0].last_words.quote


@pytest.mark.parametrize(
    ("opening", "is_late"),
    [("Update (3)", False), ("Edit (3):", True), ("Edit (May)", True), ("Edit (May 3):", True), ("Edit: may", False)],
)
def test_an_edit_is_told_from_an_update_rule_and_a_hope(opening, is_late):
    text = f"{SEEDS} {'It prunes heads. ' * 9}\n\n{opening} is clear to me now."
    assert bool(Digester(use_model=False).digest(discussion(text=text)).reviewers[0].last_words) == is_late


@pytest.mark.parametrize(
    ("words", "in_review", "expected"),
    [
        ("I am willing to raise my score.", True, ("offered", "up")),
        ("I will raise my score if seeds are added.", False, ("offered", "up")),
        ("I will raise my score to 6.", False, ("made", "up")),
        ("I have lowered my rating.", False, ("made", "down")),
        ("I cannot raise my score.", False, ("kept", "")),
        ("My score remains unchanged.", False, ("kept", "")),
        ("I am also decreasing my confidence score.", False, None),
        ("I raised the presentation score, but I keep my overall rating.", False, ("kept", "")),
        ("I wonder how pruning increases the BLEU score.", True, None),
    ],
)
def test_changes_of_score(words, in_review, expected):
    thread = discussion(text=words) if in_review else discussion(reviewer(words, "r"))
    change = Digester(use_model=False).digest(thread).reviewers[0].score_change
    assert (change and (change.state, change.direction)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The paper is well written, but the novelty is limited.", {"clarity": True, "novelty": False}),
        ("The paper is not well written.", {"clarity": False}),
        ("The paper is not difficult to follow.", {}),
        ("More extensive experiments would help.", {}),
        ("The contributions are lower bounds.", {}),
        ("We propose a novel method.", {}),
        ("I have concerns about the novelty.", {"novelty": False}),
        ("This alleviates my concerns about the novelty.", {}),
    ],
)
def test_judgements(text, expected):
    assert judgements(text) == expected


def test_order_groups_disagreements_and_who_counts(digester):
    digest = digester.digest(
        record(
            [
                review(
                    "r1", f"The paper is well written.\n{SEEDS}\n\nMinor:\n- A word is missing on page 2.", rating=8
                ),
                review("r2", f"The paper is hard to follow.\n{SEEDS}", rating=6),
                review("r3", "The proof of Theorem 1 is incorrect.", rating=6),
                review("x", "The novelty is limited.", writer="public"),
                review("c", "The novelty is limited.", alias="Area Chair"),
                review("u", "All my concerns have been addressed.", "r3"),
            ]
        )
    )
    assert [r.alias for r in digest.reviewers] == ["Reviewer 1", "Reviewer 2", "Reviewer 3"]
    assert (digest.concerns[0].aspect, digest.concerns[0].follow_up, digest.concerns[-1].minor) == (
        "correctness",
        None,
        True,
    )
    assert len({concern.group for concern in digest.concerns if concern.quote == SEEDS}) == 1
    assert {concern.review_id for concern in digest.concerns} == {"r1", "r2", "r3"}
    assert [(d.aspect, d.favourable.review_id, d.critical.review_id) for d in digest.disagreements] == [
        ("clarity", "r1", "r2")
    ]
    assert "unsigned" in digest.warnings[0]


def test_the_ethics_flag_survives_reading_and_the_record(rammer, tmp_path):
    notes = forum()
    notes[1]["content"]["flag_for_ethics_review"] = ["Yes, Privacy"]
    notes[2]["content"]["flag_for_ethics_review"] = ["No ethics review needed."]
    (tmp_path / "record.json").write_text(rammer("show", write_lines(tmp_path / "t.json", [as_v2(notes)]), "--json")[1])
    digest = json.loads(rammer("digest", tmp_path / "record.json", "--json", "--no-model")[1])
    assert [reviewer["ethics"] for reviewer in digest["reviewers"]] == ["Yes, Privacy", ""]


PIECES = ["\n", "\n\n", "> ", "1. ", "Weaknesses: ", "Update: ", "**", "$", "|", "", "We will add it. ", "Why? ", SEEDS]


@given(
    st.lists(st.lists(st.sampled_from([*PIECES, "I am satisfied. "]), max_size=9).map("".join), min_size=3, max_size=3)
)
def test_every_quote_is_exactly_its_span(texts):
    thread = discussion(authors(texts[1]), reviewer(texts[2]), text=f"{texts[0]}\n{MEMORY}")
    by_id = {post["review_id"]: post["comment"] for post in thread["reviews"]}
    for quote in quotes_in(Digester(use_model=False).digest(thread).to_json()):
        assert quote["quote"] == by_id[quote["review_id"]][quote["start"] : quote["end"]] != ""


@pytest.mark.parametrize("flags", [(), ("--full",), ("--markdown",), ("--outline",), ("--json",)])
def test_text_stays_text(rammer, tmp_path, flags):
    status, out, _ = rammer("digest", write_lines(tmp_path / "t.json", [discussion(text=NASTY)]), "--no-model", *flags)
    assert (status, "[2J" in out, "\x1b" in out) == (0, True, False)
    if flags in (("--markdown",), ("--outline",)):
        assert r"\<script\>" in out
        assert r"\!\[x\]" in out


def test_rules_alone_import_no_torch():
    program = f"""
import sys
from rammer.cli import main
assert main(["digest", {str(EXAMPLE)!r}, "--no-model"]) == main(["draft", {str(EXAMPLE)!r}, "--no-model"]) == 0
sys.exit("torch" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True).returncode == 0


def test_a_thread_beyond_the_limit_is_named_and_loses_no_other(rammer, tmp_path):
    batch = write_lines(
        tmp_path / "t.json", [discussion(text="No. " * 9 + "Why? " * 10_001) | {"paper_id": "big"}, record()]
    )
    status, out, err = rammer("digest", batch, "--json", "--no-model")
    assert (status, json.loads(out)["paper_id"]) == (2, "p")
    assert "t.json, line 1: big has 10,00" in err


def test_once_the_model_is_downloaded_the_hub_hears_nothing(with_model):
    with serve(lambda request: (404, {})) as (address, requests):
        command = [sys.executable, "-m", "rammer", "digest", EXAMPLE]
        result = subprocess.run(command, cwd=ROOT, env=os.environ | {"HF_ENDPOINT": address}, capture_output=True)
    assert (result.returncode, requests) == (0, [])


@pytest.mark.slow
@given(
    st.sampled_from(["", "Update ", "Edit", "The paper is well written ", "I raise my score ", "Q1: "]),
    st.sampled_from([*"#-+ _*=>.,$|aA1", "- ", "not ", "but ", "A, ", "a-"]),
)
def test_a_long_run_does_not_stall_the_digest(opening, unit):
    """A stall takes minutes, so the limit is far above what the slowest machine needs."""
    text = f"{SEEDS}\n{opening}{unit * (5000 // len(unit))}é!x"
    start = time.process_time()
    digest = Digester(use_model=False).digest(discussion(authors(text), reviewer(text), text=text))
    assert any(SEEDS in concern.quote for concern in digest.concerns)
    assert time.process_time() - start < 20
