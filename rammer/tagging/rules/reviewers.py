"""One row for each reviewer: their scores, and where they stood at the end."""

import re

from rammer.digest.reviewer import Reviewer, ScoreChange
from rammer.tagging.rules.answers import COURTESY
from rammer.tagging.rules.followups import stance
from rammer.tagging.structure import Sentence
from rammer.tagging.voices import Discussion, Voice
from rammer.thread.quote import Quote

_PART = "(?:confidence|soundness|presentation|contribution) (?:score|rating)"  # a form's other scores
_SCORE = (
    rf"(?:(?:my|the|our|this) (?:(?!{_PART})[\w-]+[ -]){{0,2}}?)?(?:score|rating|grade|recommendation"
    r"|(?<=my )(?:evaluation|assessment|vote))s?\b"
)
_UP, _DOWN = "rais|increas|upgrad|bump|improv|boost", "lower|decreas|reduc|downgrad"
MOVED = re.compile(
    rf"\b(?:(?P<up>{_UP})|(?P<down>{_DOWN})|updat|chang|adjust|revis|modif[yi]|reconsider)(?P<form>e?d|ing"
    rf"|e?)(?: up)? {_SCORE}"
    rf"|\b(?:score|rating) (?:has been|is|was) (?:(?P<up2>{_UP})|(?P<down2>{_DOWN})|updat|chang)ed",
    re.I,
)
KEPT = re.compile(
    r"\b(?:keep\w*|kept|maintain\w*|retain\w*|stand\w* by|stick\w* (?:to|with)|stay\w* (?:with|at)|hold\w*|leav\w+"
    rf"|left) {_SCORE}"
    r"|\b(?:score|rating|recommendation) (?:\w+ ){0,2}(?:remains?|stays?|stands|unchanged)\b",
    re.I,
)
CONDITION = re.compile(
    r"\b(if|once|provided|unless|depending|willing|open to|may|might|could|consider\w*|plan to|inclined|before"
    r"|in order|(?:have|has|needs?) to (?:address|be))\b",
    re.I,
)
REFUSAL = re.compile(
    r"(\bnot|n't|\bcannot|\bunable|\bno reason|\bhesitant|\breluctant|\bprevents?)\b"
    r"(?![^,;]{0,50}\bbut\b)[^,;]{0,50}$",
    re.I,
)
NO_ETHICS = re.compile(
    r"^\W*(no(ne|t|thing)?|n/?a|nil|nan)\b|\b(no|not|n't|none)\b.{0,40}\b(concern|issue|ethic|appl)", re.I
)


def describe(voice: Voice, discussion: Discussion) -> Reviewer:
    review, side = voice.review, discussion.thread.side(voice.review)
    sentences = discussion.sentences[review.id]
    changes = [score_change(s, replied=False) for s in sentences if not s.late]
    changes += [score_change(s, replied=True) for s in voice.later]
    stated = [change for change in changes if change]
    made = [change for change in stated if change.state == "made"]  # a later "I keep my score" does not undo it
    remarks = " ".join(s.text for s in sentences if s.section == "ethics" and not s.late)
    has_remarks = len(remarks.split()) > 5 and not NO_ETHICS.search(remarks)
    return Reviewer(
        alias=review.name,
        review_id=review.id,
        rating=review.rating,
        confidence=review.confidence,
        leaning=side if side in ("accept", "reject") else "",
        ethics=review.ethics or (remarks if has_remarks else ""),
        score_change=(made or stated)[-1] if stated else None,
        last_words=_last_words(voice, discussion),
        recommendation=review.recommendation,
    )


def score_change(sentence: Sentence, replied: bool) -> ScoreChange | None:
    text = sentence.text
    moved, kept = MOVED.search(text), KEPT.search(text)
    if not (moved or kept) or not re.search(
        r"\b(I|my|me)\b|^\W*(score|rating|\w+ed (the )?(score|rating))", text, re.I
    ):
        return None
    state = direction = ""
    if moved and not REFUSAL.search(text[: moved.start()]):
        past = moved["form"] in (None, "d", "ed") and not re.search(r"(?i)\b(would|could|might) have\b", text)
        # "I will raise my score" is a change after the rebuttal, and an offer in the review itself.
        settled = replied or re.search(r"would like to .{0,30} to \d", text)
        offered = not past and (
            not settled or CONDITION.search(text) or re.search(r"(?i)\bwould(?! like)\b", text[: moved.start()])
        )
        if not (offered and kept) and (past or re.search(r"\bI\b|\b[Mm]y (\w+ )?(score|rating)", text)):
            state = "offered" if offered else "made"
            direction = "up" if moved["up"] or moved["up2"] else "down" if moved["down"] or moved["down2"] else ""
    if not state and replied and (kept or (moved and REFUSAL.search(text[: moved.start()]))):
        state = "kept"
    return ScoreChange(**vars(sentence.quote), state=state, direction=direction) if state else None


def _last_words(voice: Voice, discussion: Discussion) -> Quote | None:
    """Up to three sentences of their last post, ending on the last one that takes a position."""
    if not voice.later:
        return None
    post = [s for s in voice.later if s.quote.review_id == voice.later[-1].quote.review_id]
    telling = [i for i, s in enumerate(post) if stance(s.text) or score_change(s, replied=True)]
    wordy = [i for i, s in enumerate(post) if not COURTESY.search(s.text) and s.section != "references"]
    last = (telling or wordy or [len(post) - 1])[-1]
    start = last
    while start > max(last - 2, 0) and post[start].quote.start - post[start - 1].quote.end < 8:
        start -= 1
    return discussion.span(post[start : last + 1])
