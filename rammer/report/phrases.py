"""The words in which every report states a digest's facts."""

from collections.abc import Iterable
from dataclasses import replace

from rammer.digest import Digest, Point
from rammer.digest.before_decision import awaited, has_unsigned_reply
from rammer.digest.point import FollowUp, spliced
from rammer.digest.reviewer import Reviewer
from rammer.thread.quote import Quote, runs
from rammer.thread.thread import Thread

POLICY = "Some venues forbid generated drafts, or any language model: read your venue's rule."
REPLY_LABELS = {
    "done": "done",
    "promised": "promised",
    "conceded": "conceded",
    "disputed": "disputed",
    "explained": "explained",
    "": "no reply found",
}
AFTER_LABELS = {"satisfied": "satisfied", "partly": "partly satisfied", "objects": "still objects", "": "none"}
DOUBTS = {
    "joined": "these reviewers may not mean the same thing",
    "reply": "this reply may belong to another point",
    "after": "these later words may be about another point",
    "against": "this may not be a real disagreement",
}
DOUBTFUL = " (doubtful)"
SHORT = 180  # characters of last words that are shown whole


def listed(items: Iterable[str]) -> str:
    """ "a, b and c", without repeats."""
    *rest, last = dict.fromkeys(items) or [""]
    return f"{', '.join(rest)} and {last}" if rest else last


def standing_of(digest: Digest) -> str:
    """Such as "ratings 7, 3, 5 on 1 to 10 (split)"."""
    thread, reviewers = digest.thread, digest.reviewers
    ratings = ", ".join(f"{r.rating:g}" for r in reviewers if r.rating is not None)
    words = ", ".join(f"\u201c{r.recommendation}\u201d" for r in reviewers if r.rating is None and r.recommendation)
    facts = (
        [f"ratings {ratings} on {'a scale not known' if thread.scale_guessed else thread.rating_scale}"]
        if ratings
        else []
    )
    facts += [f"recommendations {words}"] if words else []
    if facts and digest.standing:
        facts[-1] += f" ({digest.standing})"
    if facts and (unrated := [r.alias for r in reviewers if r.rating is None and not r.recommendation]):
        facts.append(f"no rating from {names(unrated)}")
    return "; ".join(facts or ["no ratings"]) + ("; the paper was withdrawn" if thread.withdrawn else "")


def reviewer_facts(reviewer: Reviewer, thread: Thread) -> dict[str, str]:
    top = "" if thread.scale_guessed else f" of {thread.rating_scale.high:g}"
    said = [] if reviewer.rating is None else [f"rating {reviewer.rating:g}{top}"]
    said += [f"\u201c{reviewer.recommendation}\u201d"] if reviewer.recommendation else []
    facts = {"rating": ", ".join(said) or "no rating"}
    if reviewer.confidence is not None:
        facts["confidence"] = f"confidence {reviewer.confidence:g} of {thread.confidence_scale.high:g}"
    if change := reviewer.score_change:
        verb = {"up": "raise", "down": "lower", "": "change"}[change.direction]
        changes = {
            "made": f"{verb.removesuffix('e')}ed the score",
            "kept": "kept the score",
            "offered": f"only offered to {verb} the score",
        }
        facts["change"] = changes[change.state]
    if reviewer.ethics:
        facts["ethics"] = f"ETHICS FLAG: {reviewer.ethics}"
    return facts


def final_position(digest: Digest, reviewer: Reviewer) -> str:
    """Such as "kept the score; still objects on 1 of 3 concerns"."""
    own = [point for point in digest.of_kind("concern") if reviewer.alias in point.reviewers]
    states = [said.state for p in own if "after" not in p.doubtful and (said := p.last_word(reviewer.alias))]
    change = reviewer_facts(reviewer, digest.thread).get("change")
    facts = [change] if change else []
    counts = {
        AFTER_LABELS[state]: states.count(state) for state in ("objects", "partly", "satisfied") if state in states
    }
    if len(counts) == 1 and len(states) == len(own):
        facts += counts
    elif counts:
        facts.append(f"{', '.join(f'{label} on {count}' for label, count in counts.items())} of {len(own)} concerns")
    if reviewer in awaited(digest):
        facts.append("has not answered the rebuttal")
    elif not facts and reviewer.last_words:
        facts.append("replied")
    elif not facts and not has_rebuttal(digest):
        facts.append("no rebuttal to answer")
    elif not facts:
        facts.append("no signed reply" if has_unsigned_reply(digest, reviewer) else "has not replied")
    return "; ".join(facts)


def closing_words(digest: Digest, reviewer: Reviewer) -> Quote | None:
    """Their last words after the rebuttal or, of long ones, the sentence that takes a position: they end on it."""
    words = reviewer.last_words
    if not words or reviewer in awaited(digest):
        return None
    return words if len(words.plain) < SHORT else [words, *filter(words.overlaps, digest.quotes())][-1]


def has_rebuttal(digest: Digest) -> bool:
    return any(post.writer == "author" for post in digest.thread.posts)


def aspect_label(aspect: str) -> str:
    return {"related": "Related work", "other": "General"}.get(aspect, aspect.capitalize())


def names(aliases: Iterable[str]) -> str:
    """ "Reviewer 1", or "Reviewers 1 and 3"."""
    unique = sorted(set(aliases), key=lambda name: (len(name), name))
    if len(unique) > 1 and all(name.startswith("Reviewer ") for name in unique):
        return "Reviewers " + listed(name.removeprefix("Reviewer ") for name in unique)
    return listed(unique)


def raised_by(point: Point) -> str:
    first, *others = point.reviewers
    return f"{first}, and perhaps {names(others)}" if others and "joined" in point.doubtful else names(point.reviewers)


def reply_label(point: Point) -> str:
    is_unsure = point.reply and {"reply", "reply_state"}.intersection(point.doubtful)
    return REPLY_LABELS[point.reply_state] + (DOUBTFUL if is_unsure else "")


def reply_gist(point: Point) -> str:
    """The one or two sentences that stand for the authors' answer."""
    return spliced(point.reply_picked or point.reply[:1])


def later_words(point: Point, thread: Thread) -> list[FollowUp]:
    """The point's follow-ups, with neighbouring sentences as one passage in the state of its most telling one."""
    said = {follow_up.bare: follow_up for follow_up in reversed(point.after)}
    return [replace(said[first], **vars(passage)) for passage, first in runs(point.after, thread)]


def ending(point: Point) -> str:
    """Such as "Reviewer 2: still objects", or empty if no reviewer came back to the point."""
    by_state: dict[str, list[str]] = {}
    for alias in dict.fromkeys(said.name for said in point.after):
        if said := point.last_word(alias):
            by_state.setdefault(said.state, []).append(alias)
    told = "; ".join(f"{names(aliases)}: {AFTER_LABELS[state]}" for state, aliases in by_state.items())
    return told + (DOUBTFUL if told and "after" in point.doubtful else "")
