"""The end of a draft: what the authors promised, and the chair's decision with the points behind it."""

from collections.abc import Iterator

from rammer.composing.claims import VERDICT
from rammer.composing.plan import Plan
from rammer.composing.ranking import on_side
from rammer.composing.sentence import DraftSentence
from rammer.composing.story import Story
from rammer.composing.telling import Teller
from rammer.composing.wording import listed, who
from rammer.digest.digest import Digest

PROPOSED = "a proposed reason: confirm it, or give your own"
NAMED = 4  # concerns


def promises(plan: Plan, teller: Teller) -> Iterator[DraftSentence]:
    if sources := [*plan.promised, *(quote for _, excerpt in plan.promises for quote in excerpt.quotes)]:
        text = "The next version should include the changes that the authors promised."
        yield DraftSentence(text, sources=sources)
    for point, excerpt in plan.promises:
        yield teller.change(point, excerpt, "promise")


def conclusion(digest: Digest, plan: Plan, decision: str, reason: str) -> Iterator[DraftSentence]:
    if reason:
        yield DraftSentence(reason + "." if reason[-1].isalnum() else reason, "chair", flag="your own words")
    elif plan.concerns:
        yield from _for_rejection(digest, plan) if decision == "reject" else _for_acceptance(digest, plan)
    yield DraftSentence(VERDICT[decision], flag="your decision")


def _for_rejection(digest: Digest, plan: Plan) -> Iterator[DraftSentence]:
    """It rests on the critics' concerns that still stand, and first on those that no change has met."""
    pro, con = _sides(digest)
    standing = [story for story in plan.concerns if not story.is_settled]
    theirs = [story for story in standing if any(quote.name in con for quote in story.sources)]
    behind = sorted(theirs or standing, key=lambda story: story.point.reply_state == "done")[:NAMED]
    if not behind:
        return
    if pro and theirs:
        text = f"On balance, I side with {who(con)}, and find that {_named(behind)} outweigh the merits of the paper."
    elif any(story.is_answered for story in behind):
        text = f"Despite the response, {_named(behind)} outweigh the merits of the paper."
    else:
        text = f"On balance, {_named(behind)} outweigh the merits of the paper in its current form."
    yield DraftSentence(text, sources=[quote for story in behind for quote in story.sources], flag=PROPOSED)


def _for_acceptance(digest: Digest, plan: Plan) -> Iterator[DraftSentence]:
    pro, con = _sides(digest)
    standing = [story for story in plan.concerns if not story.is_settled]
    sources = [quote for story in (*plan.strengths, *standing) for quote in story.sources]
    given = "in view of the authors' response, " if plan.tells_response else ""
    if not standing:
        text = "On balance, the response has settled the main concerns."
        sources = [said.bare for story in plan.concerns for said in story.point.after]
    elif pro and con:
        text = f"On balance, I side with {who(pro)}: {given}the strengths outweigh {_named(standing)}."
    else:
        text = f"{given or 'on balance, '}the strengths of the paper outweigh {_named(standing)}."
    yield DraftSentence(text[0].upper() + text[1:], sources=sources, flag=PROPOSED)


def _sides(digest: Digest) -> tuple[list[str], list[str]]:
    return on_side(digest, "accept"), on_side(digest, "reject")


def _named(stories: list[Story]) -> str:
    """By those of their topics that are sure. One topic out of several would misstate the grounds."""
    topics = [story.topic for story in stories if story.topic]
    if len(set(topics)) > 1 or len(topics) == len(stories):
        return f"the concerns about {listed(topics)}"
    return "the concerns above"
