"""What a reviewer said after the rebuttal. Silence, thanks and a raised score settle nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rammer.digest.aspects import CLAUSE, aspects_of, judgements
from rammer.digest.points import Point
from rammer.digest.quote import Quote
from rammer.digest.similarity import Similarity
from rammer.digest.structure import Sentence
from rammer.digest.words import content_words

_SETTLE = r"(?:address|addres|resolv|answer|clarifi|alleviat|solv|clear|fix|settl|dispell)"
_WORRY = (
    r"(?:concerns?|questions?|issues?|comments?|doubts?|points?|reservations?|criticisms?|weakness(?:es)?|confusions?)"
)
OBJECTS = re.compile(
    rf"\bstill (?:\w+ ){{0,2}}(?:not|no|unclear|unconvinced|concern\w*|lack\w*|missing|limited|weak|stands?|remains?|holds?|confus\w+|insufficient|incremental|s[kc]eptical|worried|doubt\w*|needs?|disagree)\b"
    rf"|\bstill (?:do|does|did|ca)n't|\bstill (?:have|has) (?:\w+ ){{0,2}}{_WORRY}|\b{_WORRY} (?:[\w-]+ ){{0,8}}(?:remains?|persists?|stands?)\b"
    rf"|\bremains? (?:\w+ )?(?:unclear|unconvinc\w+|concerned|limited|weak|s[kc]eptical|an? (?:\w+ )?(?:concern|issue))|\bremaining {_WORRY}"
    rf"|(?:\bnot|n't|\bfails? to|\bfailed to) (?:\w+ ){{0,2}}(?:convinc\w+|address\w*|resolv\w+|answer\w*|satisf\w+|persuad\w+|alleviat\w+)"
    r"|\bun(?:convinced|addressed|resolved|answered)\b|\bI (?:\w+ )?disagree\b",
    re.I,
)
STILL = re.compile(r"\bstill (?:think|believe|feel|find)\b", re.I)
LACKING = re.compile(
    r"\b(not|limited|weak|lacks?|needs?|should|insufficient|incremental|unclear|marginal|too)\b|n't", re.I
)
SATISFIED = re.compile(
    rf"\b{_SETTLE}(?:ed|es|s)?(?: up)? (?:\w+ ){{0,3}}(?:my|our|the|this|these) (?:\w+ ){{0,2}}{_WORRY}|\b{_WORRY} (?:[\w-]+ ){{0,8}}(?:been|are|is|were|was) (?:\w+ ){{0,2}}{_SETTLE}ed"
    rf"|\bI(?:'m| am) (?:\w+ ){{0,2}}(?:satisfied|convinced|happy with)|\bconvinced me\b|\bno (?:more|further|other|remaining) {_WORRY}"
    r"|\b(?:is|are) (?:now (?:\w+ )?clear|(?:\w+ )?clear(?:er)? now)|\bI now (?:understand|agree|see)\b|\bmakes sense now\b",
    re.I,
)
PARTLY = re.compile(
    r"\b(partly|partial(ly)?|in part|some(what)?|most(ly)?|many|several|a few|majority|largely|almost|extent|a number of|part of)\b",
    re.I,
)
NOT_A_REPORT = re.compile(
    r"\b(if|once|unless|whether|hope|would|should|could|please|try|trying|tried|attempt\w*|efforts?|can|to (address|answer|resolve))\b|\?",
    re.I,
)
# Words of a remark on the rebuttal as a whole. With no others, it is about every concern of that reviewer.
GENERIC = frozenset(
    content_words(
        """concern concerns question questions issue issues comment comments doubt doubts point points reservations response
        responses rebuttal reply answer answers answered address addressed addresses addresed resolved resolves clarified
        clarification clarifications satisfied convinced happy still remain remains remaining stand persist main major initial
        original previous earlier raised raise raising score rating increase increased keep keeping maintain update updated
        revision revised version new additional detailed read reading fully adequately sufficiently satisfactorily properly
        mostly partly partially largely several overall therefore accordingly decided appreciate feel accept acceptance
        reject recommend feedback discussion current change changes changed unchanged successfully carefully majority almost
        provided unfortunately good great job effort efforts made given ready published publication form hence thorough cleared alleviated solved"""
    )
)
MATCH = 0.3


@dataclass(frozen=True)
class FollowUp(Quote):
    """`state` is satisfied, partly or still objects. Not `specific` means that it was said of the rebuttal as a whole."""

    state: str
    specific: bool


def stance(text: str) -> str:
    """What a reviewer's later sentence says of the answer they got, if anything."""
    settled = [
        c for c in CLAUSE.split(text) if SATISFIED.search(c) and not OBJECTS.search(c) and not NOT_A_REPORT.search(c)
    ]
    plain = re.sub(rf"(?i)\bno (\w+ )?{_WORRY} remains?|\bno remaining", "no further", text)
    still = STILL.search(text)
    objects = (
        OBJECTS.search(plain) or False in judgements(text).values() or (still and LACKING.search(text, still.end()))
    )
    if objects and not re.match(r"(?i)\W*if\b", text):
        return "partly" if settled else "still objects"
    return "" if not settled else "partly" if any(map(PARTLY.search, settled)) else "satisfied"


def match_follow_ups(
    concerns: Sequence[Point], later: Sequence[Sentence], similarity: Similarity
) -> list[FollowUp | None]:
    """For one reviewer's concerns, their latest words on each; failing that, on the rebuttal as a whole."""
    results: list[FollowUp | None] = [None] * len(concerns)
    overall: FollowUp | None = None
    fits: dict[tuple[int, Sentence], float] = {}
    unplaced = False  # an objection that could not be tied to a concern
    for sentence, text in (part for said in later if concerns for part in _parts(said)):
        if not (state := stance(text)) or re.search(r"(?i)\b(?:by|of|from) (?:the )?other review", text):
            continue
        subject = [word for word in content_words(text) if word not in GENERIC and word not in ("iclr", "neurip")]
        aspects = aspects_of(text)
        if len(subject) < 2 and not aspects:
            if (state == "still objects" and PARTLY.search(text)) or stance(sentence.text) == "partly":
                state = "partly"  # "some of my concerns remain"
            overall = FollowUp(**vars(sentence.quote), state=state, specific=False)
            if state == "satisfied":  # it overrides what was said in earlier posts
                results = [r if r and r.review_id == overall.review_id else None for r in results]
            continue
        likeness = similarity([text], [concern.quote.plain for concern in concerns])[0]
        for index, concern in enumerate(concerns):
            likeness[index] += (0.25 if concern.aspect == "novelty" else 0.08) * (concern.aspect in aspects)
            likeness[index] -= 0.1 * (concern.minor or bool(aspects and concern.aspect not in (*aspects, "other")))
        matched = [i for i, value in enumerate(likeness) if value >= max(MATCH, 0.85 * likeness.max())]
        unplaced |= not matched and state != "satisfied"
        for index in matched:
            if likeness[index] > fits.get((index, sentence), 0):  # of two clauses, the closer
                fits[index, sentence] = likeness[index]
                results[index] = FollowUp(**vars(sentence.quote), state=state, specific=True)
    if overall and overall.state == "satisfied" and unplaced:
        overall = None
    return [result or (None if concern.minor else overall) for result, concern in zip(results, concerns, strict=True)]


def _parts(sentence: Sentence) -> list[tuple[Sentence, str]]:
    """A sentence that is satisfied with one thing and objects to another is read as two."""
    clauses = re.split(r"(?i);|,? \b(?:but|however|although|though|yet)\b|, (?=I |my )", sentence.text)
    is_mixed = {"satisfied", "still objects"} <= set(map(stance, clauses))
    return [(sentence, text) for text in (clauses if is_mixed else [sentence.text])]
