"""The draft, from digests whose points are set here. All threads are invented."""

import json
from dataclasses import replace

import pytest
from invented import EXAMPLE, record, review

from rammer.checking.check import Checker
from rammer.composing import compose, form_names, load_form, tell_point
from rammer.composing.alignment import fault
from rammer.composing.claims import SPLIT, verdict_of
from rammer.composing.excerpt import Excerpt, Excerpts
from rammer.composing.mending import mended
from rammer.digest import Digester
from rammer.digest.point import FollowUp, Point, Reply
from rammer.readers import read_threads
from rammer.thread.quote import Quote
from rammer.thread.withheld import Withheld

RULES = Digester(use_model=False)
BASE = RULES.digest(*read_threads(EXAMPLE))


def at(start, digest=BASE):
    (quote,) = [quote for quote in digest.quotes() if quote.quote.startswith(start)]
    return quote


BASELINES = Point(
    "baselines",
    "concern",
    "experiments",
    3,
    [at("The only baseline"), at("However, the evaluation")],
    [Reply(**vars(at("We have added two")), state="done", match=1)],
    "done",
    [FollowUp(**vars(at("I appreciate")), state="objects", specific=True)],
    "objects",
    against=[at("The results on translation")],
)
SIZE = Point(
    "size",
    "concern",
    "results",
    2,
    [at("My main concern")],
    [Reply(**vars(at("We will add")), state="promised", match=1)],
    "promised",
)
EASY = Point("easy", "strength", "other", 2, [at("The method is easy")])
DIGEST = replace(BASE, points=[BASELINES, SIZE, EASY], minor=[], about=[at("We propose")])
EDITS = {
    "We propose": "The paper proposes EchoPrune, a method that removes attention heads from a trained transformer "
    "without retraining.",
    "The only baseline": "The only baseline is random pruning.",  # cut short
    "We have added two": "The authors have added two importance-based baselines in Table 2.",
    "My main concern": "All experiments use one model size.",
    "We will add": "The authors added a larger model to the final version.",  # a promise turned into a deed
}


class Writer:
    calls = 0

    def edit(self, excerpts):
        self.calls += 1
        return [next((edit for s, edit in EDITS.items() if e.sentences[0].startswith(s)), "") for e in excerpts]


def told(draft, point):
    return " ".join(sentence.text for sentence in draft.sentences if sentence.point == point)


def test_a_concern_is_told_with_who_raised_it_the_answer_and_the_end():
    draft = compose(DIGEST, writer=(writer := Writer()))
    assert writer.calls == 1
    assert draft.sentences[0].text == EDITS["We propose"]
    assert told(draft, "baselines") == (
        "On the critical side, Reviewer 2 noted that "
        "the only baseline is random pruning, "
        "and established importance-based methods are not compared against. Reviewer 3 raised a similar concern. "
        "Reviewer 1 saw it differently: \u201cThe results on translation are convincing, and it is useful that no "
        "retraining is needed.\u201d "
        "The authors replied that they have added two importance-based baselines in Table 2. "
        "After the rebuttal, Reviewer 2 commented: \u201cI appreciate the new baselines, but the gain over them is 0.2 "
        "BLEU from a single seed.\u201d"
    )


def test_the_second_sentence_of_an_answer_stays_the_authors(monkeypatch):
    both = "The authors have added two importance-based baselines in Table 2. EchoPrune is better at 40% sparsity, and"
    monkeypatch.setitem(EDITS, "We have added two", f"{both} equal at 20%.")
    point = replace(BASELINES, reply_picked=[at("We have added two"), at("EchoPrune is better")])
    assert (
        "They added that EchoPrune is better" in compose(replace(DIGEST, points=[point]), writer=Writer()).meta_review
    )


def test_a_false_edit_gives_way_to_its_source():
    draft = compose(DIGEST, writer=Writer())
    assert "they will add a larger model to the final version." in told(draft, "size")
    assert "loses a promise" in {d.sentence: d.reason for d in draft.dropped}[EDITS["We will add"]]


@pytest.mark.parametrize(
    ("source", "edit", "used"),
    [
        ("I think the bound is loose.", "The bound is loose.", "The bound is loose."),
        ("I think the bound is loose.", "The bound is tight.", "The bound is loose."),
        ("Although the prose reads well, the bound is loose.", "The bound is loose.", "The bound is loose."),
        ("I'm not sure there is a proof.", "There is not a proof.", ""),
        ("All tests (except the last) are small.", "All tests are small.", "All tests (except the last) are small."),
        (
            "The gain is clear, however, it is not clear why.",
            "The gain is clear is not clear why.",
            "The gain is clear, however, it is not clear why.",
        ),
        ("I doubt my reading of the bound.", "The bound is tight.", ""),
        (
            "On machine translation tasks, the gain is small.",
            "The gain is small.",
            "On machine translation tasks, the gain is small.",
        ),
        (
            "It wins every test, which looks suspicious and needs checking.",
            "It wins every test.",
            "It wins every test, which looks suspicious and needs checking.",
        ),
    ],
)
def test_a_refused_edit_is_mended_from_its_source_or_quoted(source, edit, used):
    text, reason = mended(Excerpt("concern", (Quote("r", "Reviewer 1", 0, len(source), source),)), edit)
    assert (text, bool(reason)) == (used, edit != used)


def test_a_refused_opening_is_put_in_the_third_person():
    source = "Here, we use our score to prune heads."
    text, _ = mended(Excerpt("about", (Quote("", "Authors", 0, len(source), source),)), "The paper folds proteins.")
    assert text == "The authors use their score to prune heads."


@pytest.mark.parametrize(
    ("link", "words"), [("joined", "Reviewer 3"), ("reply", "added two"), ("after", "0.2"), ("against", "Reviewer 1")]
)
def test_a_doubtful_link_is_left_out(link, words):
    assert words in told(compose(DIGEST), "baselines")
    draft = compose(replace(DIGEST, points=[replace(BASELINES, doubtful=[link])]))
    assert words not in " ".join(s.text for s in draft.sentences if s.point and "In the rebuttal" not in s.text)
    assert ("no sure reply" in " ".join(s.flag for s in draft.sentences)) == (link == "reply")
    assert "authors have not" not in draft.meta_review


@pytest.mark.parametrize("decision", [None, "accept", "reject"])
@pytest.mark.parametrize("digest", [BASE, DIGEST], ids=["rules", "given"])
def test_every_sentence_has_sources_and_the_draft_passes_the_check(digest, decision):
    draft, posts = compose(digest, decision=decision), {post.id: post.text for post in digest.thread.documents}
    assert "split on this paper, with ratings of 3, 5 and 7" in draft.meta_review
    assert all(sentence.sources or sentence.flag for sentence in draft.sentences)
    assert all(posts[q.review_id][q.start : q.end] == q.quote for s in draft.sentences for q in s.sources)
    own = [sentence.text for sentence in draft.sentences if sentence.origin == "computed"]
    assert set(map(verdict_of, own)) - {""} == ({decision} if decision else set())
    assert ("promised" in draft.meta_review) == (decision == "accept")
    assert not [f for f in Checker(digest, decision, use_model=False).check(draft.meta_review) if f.severity == "error"]


def test_of_a_whole_meta_review_only_a_true_opening_stays():
    true = "This paper proposes a method that removes attention heads from a transformer without retraining."
    draft = compose(BASE, f"{true} All reviewers recommend acceptance.")
    assert [s.text for s in draft.sentences if s.origin == "model"] == [true]
    assert [d.sentence for d in draft.dropped] == ["All reviewers recommend acceptance."]
    assert "proteins" not in compose(BASE, "This paper folds proteins without retraining.").meta_review


def test_the_chairs_words_are_kept_and_checked():
    (own,) = [s for s in compose(DIGEST, "", "reject", "Reviewer 2 gave a 1").sentences if s.origin == "chair"]
    assert (own.text, "Reviewer 2 gave 3" in own.flag) == ("Reviewer 2 gave a 1.", True)
    with pytest.raises(ValueError, match="needs a decision"):
        compose(DIGEST, reason="Because.")
    corrected = replace(DIGEST, points=[replace(SIZE, text="ONE size only", reply=[], reply_state="conceded")])
    assert [sentence.text for sentence in tell_point(corrected, "size")] == [
        "ONE size only. This was raised by Reviewer 1.",
        "The authors concede this.",
    ]


def test_committee_only_text_is_never_told():
    withheld = Withheld(texts=(at("My main concern").quote,))
    draft = compose(replace(DIGEST, points=[replace(SIZE, weight=3)]), withheld=withheld)
    assert "model size" not in draft.meta_review
    assert "committee-only" in draft.dropped[0].reason
    assert tell_point(DIGEST, "size", withheld=withheld) == []


@pytest.mark.parametrize(
    ("ratings", "said"),
    [
        ((6, 7), "Both reviewers are on the positive side"),
        ((5, 6), "The paper received ratings of 5 and 6"),
        ((7, 8, -1), "The paper received ratings of 7 and 8."),
        ((-1, -1), "well written"),
        ((8,), "a rating of 8"),
    ],
)
def test_no_split_or_agreement_is_claimed_where_there_is_none(ratings, said):
    reviews = [review(f"r{n}", "The paper is well written.", rating=r, alias=f"R{n}") for n, r in enumerate(ratings)]
    text = compose(RULES.digest(record(reviews))).meta_review
    assert said in text
    assert not SPLIT.search(text)


def test_silence_is_flagged_since_a_review_may_hold_an_unmarked_later_note():
    posts = [review("r", "The baselines are weak.", rating=3, alias="R1"), review("a", "We added two.", "r", "author")]
    last = compose(RULES.digest(record(posts))).sentences[-1]
    assert "no reviewer commented" in last.text.lower()
    assert "unmarked note" in last.flag


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The proof skips a case. This makes the bound wrong.", 2),
        ("The proof skips a case.\n\nThis makes the bound wrong.", 0),
        ("The proof skips a case. This paper is too long.", 1),
        ("One assumption is convexity. The proof never checks this assumption.", 2),
        ("The proof is long. The assumption is odd, and this assumption is never checked.", 1),
        ("Adversarial training is mentioned twice. There is no word on what it is.", 2),
        ("There is a bound and a test. The former is wrong in general.", 2),
    ],
)
def test_a_sentence_that_leans_on_another_takes_it_or_is_not_picked(text, expected):
    thread = RULES.digest(record([review("r", text, rating=3)])).thread
    last = Quote.of(thread.posts[0], text.rindex("Th"), len(text))
    assert len(Excerpts(thread, Withheld()).with_context(last)) == expected


@pytest.mark.parametrize(
    ("source", "edit", "found"),
    [
        ("1. However, I think the proof is not correct.", "The proof is not correct.", ""),
        ("The code is too long, but it does not crash.", "The code is too long.", "objection"),
        ("They claim a speed-up. However, this claim is misleading.", "The paper claims a speed-up.", "objection"),
        ("I want a reason for the choice.", "The authors want a reason for the choice.", "mouths"),
        ("Only ResNet and VGG are used.", "Only ResNet, VGG and VGG are used.", "repeats"),
        ("Did the paper compare with a teacher (e.g. BERT)?", "The paper compared with a teacher.", "question"),
        ("No cause of the gain is given (smaller objects?)", "No cause of the gain is given.", ""),
        ("Please discuss the regularizer.", "The authors should discuss the regularizer.", ""),
        (
            "The link between sparse codes and dense image features is unclear.",
            "The link between sparse codes is unclear.",
            "out of a clause",
        ),
        ("The bound on $P(|a - b|)$ is loose.", "The bound on $P(a - b)$ is loose.", "formula"),
        ("The estimate of \\frac{1-a}{b} is loose.", "The estimate of \\frac{b} is loose.", "formula"),
        ("I am unable to follow the proof.", "It is unable to follow the proof.", "stance"),
        ("We don't know if the gain holds for trees.", "If the gain holds for trees.", "unfinished"),
        ("The gain holds only for trees.", "The gain holds for trees.", "loses a limit"),
        ("We will fix the typos you found.", "The authors will fix the typos they found.", "mouths"),
        ("The claim is unsupported in my view.", "The claim is unsupported in its view.", "mouths"),
        ("Can you provide more details?", "It is unclear how the authors provide more details.", "into a doubt"),
        ("It suggests that the bound is loose.", "The bound is loose.", "claim to the reviewer"),
        ("The gap stay the same.", "The gap stays the same.", ""),
        ("How is the step size chosen?", "It is unclear how the step size is chosen.", ""),
        ("We'll add a table of timings.", "The authors will add a table of timings.", ""),
        ("The proof is not correct.", "The proof is correct.", "loses a negation"),
        ("The bound doesn't hold for trees.", "The bound holds for trees.", "loses a negation"),
        ("The proof is correct.", "The proof is not correct.", "adds a negation"),
        ("The gain may be due to tuning.", "The gain is due to tuning.", "loses a hedge"),
        ("We plan to add a table of timings.", "The authors add a table of timings.", "loses a promise"),
        ("The gain is 0.2 points.", "The gain is 0.3 points.", "adds \u201c0.3"),
        ("The baselines are weak.", "The baselines are outdated.", "adds \u201coutdated"),
        ("Is the test set used for tuning?", "The test set is used for tuning.", "question"),
        ("Dense layers beat sparse blocks here.", "Sparse blocks beat dense layers here.", "moves"),
        ("We think our bound is tight.", "The authors think our bound is tight.", "voice"),
        ("The baselines are weak and old.", "The baselines are weak and", "unfinished"),
        ("The proof skips a case. This breaks the bound.", "This breaks the bound.", "context"),
    ],
)
def test_an_edit_says_only_what_its_source_says(source, edit, found):
    result = fault(source, edit, "reply" if source.startswith("We") else "concern")
    assert found in result if found else not result


@pytest.mark.parametrize("name", form_names())
def test_a_form_tells_each_concern_once(name):
    form = load_form(name)
    draft = compose(DIGEST, decision="accept", form=form)
    assert list(draft.fields) == [field.title for field in form.fields]
    assert all(draft.fields.values())
    assert draft.meta_review.startswith(f"{form.fields[0].title}\n\n")
    assert draft.meta_review.count("The only baseline") == draft.meta_review.count("I recommend acceptance") == 1
    assert ("added two" in draft.meta_review) == (name != "neurips-initial")


def test_a_users_form_of_format_1(tmp_path):
    (path := tmp_path / "mine.toml").write_text(
        'format_version = 1\ntitle = "Mine"\n[[fields]]\ntitle = "Pros"\nparts = ["strengths"]\n'
        '[[fields]]\ntitle = "Notes"\nhint = "Yours."\n'
    )
    draft = compose(DIGEST, form=load_form(path))
    assert draft.fields == {"Pros": told(draft, "easy"), "Notes": ""}
    with pytest.raises(ValueError, match="no field with the part"):
        compose(DIGEST, decision="accept", form=load_form(path))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format_version = 2", "upgrade"),
        ("title = ", "not a form"),
        ('title = "x"', "one or more"),
        ("fields = [3]", "needs a `title`"),
        ('[[fields]]\ntitle = "x"\nparts = ["abut"]', "no part 'abut'"),
        ('[[fields]]\ntitle = "x"\npart = ["about"]', "no setting `part`"),
    ],
)
def test_a_bad_form_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(ValueError, match=message):
        load_form(tmp_path / "bad.toml")


def test_the_command_marks_origins_and_discloses(rammer):
    status, out, err = rammer("draft", EXAMPLE, "--no-model", "--json", "--decision", "reject")
    draft = json.loads(out)
    assert (status, {s["origin"] for s in draft["sentences"]}) == (0, {"computed", "quote"})
    assert draft["meta_review"] == compose(BASE, decision="reject").meta_review
    assert draft["disclosure"] in err
    assert draft["disclosure"] not in draft["meta_review"]


@pytest.mark.parametrize("flags", [("--reason", "x"), ("--raw", "--no-model"), ("--model", "m", "--no-model")])
def test_flags_that_do_not_go_together(rammer, flags):
    status, _, err = rammer("draft", EXAMPLE, *flags)
    assert (status, flags[0] in err) == (2, True)
