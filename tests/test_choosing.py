"""Which points and sentences a draft tells, from points as a learned tagger gives them. All threads are invented."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from invented import record, review

from rammer.composing import compose
from rammer.digest import Digester
from rammer.digest.point import FollowUp, Point, Reply, Spare
from rammer.thread.quote import Quote

BASELINE = "No Taylor pruning baseline is included."
PROOF = "The proof of the second lemma is wrong for sparse graphs."


class Paper:
    def __init__(self, *posts, abstract="We prune heads by their gradients."):
        self.digest = Digester(use_model=False).digest(record(list(posts), paper_abstract=abstract))

    def at(self, words):
        post = next(post for post in self.digest.thread.documents if words in post.text)
        return Quote.of(post, post.text.index(words), post.text.index(words) + len(words))

    def point(self, *raised, reply="", kind="concern", aspect="other", weight=3, **more):
        replies = [Reply(**vars(self.at(reply)), state="explained", match=0.9)] if reply else []
        quotes = list(map(self.at, raised))
        return Point(raised[0], kind, aspect, weight, quotes, replies, picked=quotes[:1], confidence=0.99, **more)

    def draft(self, *points, about="", decision=None):
        digest = replace(self.digest, points=list(points), minor=[], about=[self.at(about)] if about else [])
        return compose(digest, decision=decision)


def by(number, text, rating=3):
    return review(f"r{number}", text, rating=rating, alias=f"Reviewer {number}")


def to(number, text):
    return review(f"a{number}", text, f"r{number}", "author")


ANSWER = "We tried Taylor pruning, and it failed."


@pytest.mark.parametrize(("doubt", "flag"), [("", ""), ("reply_picked", "the authors answered"), ("reply", "no sure")])
def test_only_a_sure_reply_is_told_and_the_rest_is_flagged(doubt, flag):
    paper = Paper(by(1, BASELINE), to(1, f"**On baselines:** {ANSWER}"))
    draft = paper.draft(paper.point(BASELINE, reply=f"**On baselines:** {ANSWER}", doubtful=[doubt]))
    assert (f"\u201c{ANSWER}\u201d" in draft.meta_review) == (not doubt)
    assert next(sentence.flag for sentence in draft.sentences if sentence.point).startswith(flag)


def test_half_of_a_two_sided_passage_takes_its_other_half():
    granted = "We agree that Taylor pruning is a baseline."
    paper = Paper(by(1, BASELINE), to(1, f"{granted} However, it is slow."))
    assert f"{granted} However, it is slow." in paper.draft(paper.point(BASELINE, reply=granted)).meta_review


def test_a_restated_question_is_never_told_as_the_answer():
    paper = Paper(by(1, BASELINE), to(1, f"> {BASELINE}\n\n{ANSWER}"))
    asked = Quote.of(paper.digest.thread.posts[1], 0, len(BASELINE) + 2)
    point = replace(paper.point(BASELINE, reply=ANSWER), reply_picked=[asked])
    assert paper.draft(point).meta_review.count(BASELINE) == 1


@pytest.mark.parametrize("doubtful", [[], ["joined"]])
def test_a_second_reviewer_is_named_only_if_the_tagger_is_sure(doubtful):
    paper = Paper(by(1, BASELINE), by(2, other := "Taylor pruning is missing."))
    text = paper.draft(paper.point(BASELINE, other, doubtful=doubtful)).meta_review
    assert ("Reviewer 2 raised a similar concern" in text) == (not doubtful)


@pytest.mark.parametrize("flaw", ["", "shared", "other topic", "two-sided"])
def test_only_plain_praise_on_the_same_topic_is_a_disagreement(flaw):
    fault, praise, own = "The third section is hard to follow.", "The paper is well written.", "It reads well."
    paper = Paper(by(1, f"{own}\n\n{fault}"), by(2, f"{praise}\n\n{(but := 'The figures are a mess.')}", 8))
    aspect = "novelty" if flaw == "other topic" else "clarity"
    points = [paper.point(praise, *[own] * (flaw == "shared"), kind="strength", aspect=aspect)]
    points += [paper.point(but, aspect="clarity")] * (flaw == "two-sided")
    draft = paper.draft(paper.point(fault, aspect="clarity", against=[paper.at(praise)]), *points)
    assert ("The reviews differ on the presentation" in draft.meta_review) == (not flaw)


@pytest.mark.parametrize(
    ("aspect", "told"), [("experiments", ["also had concerns about the experiments."]), ("other", [])]
)
def test_a_loose_echo_claims_only_the_topic(aspect, told):
    paper = Paper(
        by(1, BASELINE), by(2, other := "Any Taylor baseline would need larger datasets and many more seeds.")
    )
    sentences = paper.draft(paper.point(BASELINE, other, aspect=aspect)).sentences
    assert [s.text.removeprefix("Reviewer 2 ") for s in sentences if s.text.startswith("Reviewer 2")] == told


@pytest.mark.parametrize(
    ("turn", "lead"), [("", "The reviewer added that"), ("However, ", "However, the reviewer added that")]
)
def test_a_second_sentence_is_not_left_in_the_chairs_voice(turn, lead):
    second = "the gain is hardly defensible."
    paper = Paper(by(1, both := f"{BASELINE} {(turn + second).capitalize()}"), abstract="")
    writer = SimpleNamespace(edit=lambda excerpts: [excerpt.text for excerpt in excerpts])
    text = compose(replace(paper.digest, points=[paper.point(both)]), writer=writer).meta_review
    assert f"is included. {lead} {second}" in text


def test_one_who_praises_a_topic_is_not_said_to_have_concerns_about_it():
    other, praise = "Any Taylor baseline would need larger datasets and many more seeds.", "The tests are thorough."
    paper = Paper(by(1, BASELINE), by(2, f"{praise}\n\n{other}"))
    points = (
        paper.point(BASELINE, other, aspect="experiments"),
        paper.point(praise, kind="strength", aspect="experiments"),
    )
    assert "also had concerns" not in paper.draft(*points).meta_review


@pytest.mark.parametrize("is_answered", [False, True])
def test_a_doubt_that_the_authors_went_on_to_answer_is_not_the_outcome(is_answered):
    doubt = review("f", said := "A Taylor pruning baseline is still needed.", "a1", alias="Reviewer 1")
    paper = Paper(by(1, BASELINE), to(1, ANSWER), doubt, *[review("b", "Here it is.", "f", "author")] * is_answered)
    after = [FollowUp(**vars(paper.at(said)), state="objects", specific=True)]
    assert (said in paper.draft(paper.point(BASELINE, after=after, after_state="objects")).meta_review) != is_answered


def test_a_rejection_leads_with_its_critics():
    paper = Paper(by(1, PROOF), by(2, BASELINE, 8))
    points = [paper.point(BASELINE, worth=0.7), paper.point(PROOF, worth=0.3)]
    texts = [paper.draft(*points, decision=decision).meta_review for decision in ("reject", "accept")]
    assert [text.index(PROOF) < text.index(BASELINE) for text in texts] == [True, False]


def test_a_concern_whose_sentences_cannot_stand_alone_is_listed_as_left_out_unless_the_chair_chose_it():
    paper = Paper(by(1, f"{BASELINE}\n\n{PROOF}"))
    unclear = paper.point(PROOF, doubtful=["picked"])
    draft = paper.draft(paper.point(BASELINE), unclear)
    assert (PROOF in draft.meta_review, [dropped.sentence for dropped in draft.dropped]) == (False, [PROOF])
    assert PROOF in paper.draft(paper.point(BASELINE), replace(unclear, confidence=None)).meta_review


def test_a_settled_concern_comes_after_one_that_stands():
    other = by(2, clear := "The notation is hard to follow.")
    paper = Paper(by(1, BASELINE, 6), review("f", said := "Taylor pruning is there.", "r1", alias="Reviewer 1"), other)
    after = [FollowUp(**vars(paper.at(said)), state="satisfied", specific=True)]
    text = paper.draft(paper.point(BASELINE, after=after, after_state="satisfied"), paper.point(clear)).meta_review
    assert text.index(clear) < text.index(BASELINE) < text.index("Reviewer 1 was satisfied on this point")


def test_a_reviewer_who_never_came_back_is_given_no_view_of_the_rebuttal():
    paper = Paper(by(1, f"{PROOF} I may raise my score if this is fixed."), to(1, "See the revision."))
    assert "After the rebuttal" not in paper.draft(paper.point(PROOF)).meta_review


def test_a_condition_for_a_higher_score_is_no_raised_score():
    words = "To raise my score, the authors will have to address these questions."
    paper = Paper(by(1, PROOF), to(1, "See the revision."), review("f", words, "a1", alias="Reviewer 1"))
    assert "raised their score" not in paper.draft(paper.point(PROOF)).meta_review


@pytest.mark.parametrize(("hours", "is_told"), [(1, True), (48, False)])
def test_a_promise_is_not_told_once_a_later_revision_may_have_kept_it(hours, is_told):
    promise = "We will add the Taylor pruning baseline to the main table."
    paper = Paper(by(1, BASELINE), to(1, promise), review("b", "We have updated the paper.", "r1", "author"))
    thread = paper.digest.thread
    times = {"r1": 1, "a1": 2, "b": hours * 3_600_000}
    posts = tuple(replace(post, created=times[post.id]) for post in thread.posts)
    paper.digest = replace(paper.digest, thread=replace(thread, posts=posts))
    assert ("promised" in paper.draft(paper.point(BASELINE, reply=promise), decision="accept").meta_review) == is_told


def test_one_concern_is_not_told_twice():
    paper = Paper(by(1, BASELINE), by(2, again := "The Taylor pruning baseline is not included."))
    draft = paper.draft(paper.point(BASELINE), paper.point(again))
    assert (again in draft.meta_review, [dropped.sentence for dropped in draft.dropped]) == (False, [again])


def test_a_bare_verdict_gives_way_to_its_reason():
    paper = Paper(by(1, f"{(verdict := 'I cannot recommend acceptance.')}\n\n{PROOF}"))
    text = paper.draft(paper.point(verdict, PROOF)).meta_review
    assert (PROOF in text, verdict in text) == (True, False)


@pytest.mark.parametrize(("doubtful", "named"), [([], "about the technical claims"), (["aspect"], "above")])
def test_a_topic_is_named_only_if_it_is_sure(doubtful, named):
    paper = Paper(by(1, PROOF))
    draft = paper.draft(paper.point(PROOF, aspect="soundness", doubtful=doubtful), decision="reject")
    assert f"the concerns {named} outweigh" in draft.meta_review


def test_a_split_paper_gets_its_supporters_praise_and_a_decision_that_takes_a_side():
    faint, warm = "The figures are tidy.", "The speed-up is large."
    paper = Paper(by(1, f"{faint}\n\n{PROOF}"), by(2, warm, 8))
    points = [paper.point(PROOF), *(paper.point(text, kind="strength", weight=2) for text in (faint, warm))]
    rejected, accepted = (paper.draft(*points, decision=decision).meta_review for decision in ("reject", "accept"))
    assert rejected.index(warm) < rejected.index(faint)
    assert ("I side with Reviewer 1" in rejected, "I side with Reviewer 2" in accepted) == (True, True)


def test_a_reviewers_summary_opens_the_draft_if_there_is_no_abstract():
    summary = "This paper proposes a score for pruning attention heads that is computed from gradients."
    assert Paper(by(1, PROOF), by(2, summary), abstract="").draft().sentences[0].text.endswith(f"{summary}\u201d")


@pytest.mark.parametrize(
    ("state", "told"),
    [("satisfied", "welcomed the response"), ("partly", "still had concerns"), ("objects", "still had concerns")],
)
def test_a_general_last_word_is_told_of_the_rebuttal_and_not_of_the_point(state, told):
    paper = Paper(by(1, PROOF), to(1, "See the revision."), review("f", "I have read it.", "a1", alias="Reviewer 1"))
    after = [FollowUp(**vars(paper.at("I have read it.")), state=state, specific=False)]
    last = paper.draft(paper.point(PROOF, after=after, after_state=state)).sentences[-1]
    assert (last.text, last.point) == (f"After the rebuttal, Reviewer 1 {told}.", None)


def test_a_pick_that_a_chair_would_quote_comes_first():
    paper = Paper(by(1, f"{BASELINE}\n\n{PROOF}"))
    text = paper.draft(paper.point(BASELINE, worth=0.1), paper.point(PROOF, worth=0.8)).meta_review
    assert text.index(PROOF) < text.index(BASELINE)


@pytest.mark.parametrize("is_still_raised", [True, False])
def test_a_second_critic_is_heard_in_their_own_words_and_without_the_firsts_answer(is_still_raised):
    paper = Paper(by(1, BASELINE), to(1, ANSWER), by(2, PROOF))
    spares = [Spare(**vars(paper.at(PROOF)), worth=0.5)]
    point = paper.point(BASELINE, *[PROOF] * is_still_raised, reply=ANSWER, worth=0.6, spares=spares)
    text = paper.draft(point).meta_review
    assert (PROOF in text, text.count(ANSWER), "similar" in text) == (is_still_raised, 1, False)


def test_an_acceptance_tells_more_of_the_case_for_the_paper():
    praise = ["The speed-up is large.", "The score is a fresh idea.", "The ablations are thorough."]
    done = [
        "We added a large translation benchmark with five seeds.",
        "We have added a proof for the sparse graph case.",
    ]
    done += ["We added memory measurements on three recent devices."]
    paper = Paper(by(1, PROOF), to(1, "\n\n".join(done)), by(2, "\n\n".join(praise), 8))
    paper.digest = replace(paper.digest, changes=list(map(paper.at, done)))
    points = [paper.point(PROOF), *(paper.point(text, kind="strength", weight=2, worth=0.5) for text in praise)]
    texts = [paper.draft(*points, decision=decision).meta_review for decision in ("accept", "reject")]
    assert [[sum(one in text for one in own) for own in (praise, done)] for text in texts] == [[3, 3], [2, 2]]


@pytest.mark.parametrize("doubtful", [[], ["reply_picked"]])
def test_an_acceptance_leans_on_the_response_only_if_it_has_told_of_it(doubtful):
    paper = Paper(by(1, BASELINE, 6), to(1, ANSWER))
    text = paper.draft(paper.point(BASELINE, reply=ANSWER, doubtful=doubtful), decision="accept").meta_review
    assert ("In view of the authors' response" in text) == (not doubtful)


def test_a_sentence_that_also_criticises_is_not_told_as_praise():
    paper = Paper(by(1, PROOF), by(2, mixed := "The idea is neat, but the experiments are thin."))
    points = [paper.point(PROOF, mixed), paper.point(mixed, kind="strength", weight=2)]
    assert "favour" not in paper.draft(*points).meta_review


@pytest.mark.parametrize("told", [BASELINE, PROOF])
def test_an_answer_to_the_next_remark_is_not_told_as_the_answer_to_this_one(told):
    paper = Paper(by(1, f"{PROOF} {BASELINE}"), to(1, ANSWER))
    point = replace(paper.point(PROOF, BASELINE, reply=ANSWER), picked=[paper.at(told)])
    assert (ANSWER in paper.draft(point).meta_review) == (told == BASELINE)
