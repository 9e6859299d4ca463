"""The sentences on where the reviewers stand. They are computed from the ratings and the digest."""

from collections.abc import Iterator

from rammer.composing.excerpt import Excerpts
from rammer.composing.ratings import ratings_sentence
from rammer.composing.sentence import DraftSentence
from rammer.composing.story import Story
from rammer.composing.wording import listed, who
from rammer.digest.digest import Digest
from rammer.digest.point import FollowUp
from rammer.digest.reviewer import Reviewer
from rammer.thread.quote import Quote

IF_WHOLE = "true only if the file holds the whole discussion"
IF_SILENT = f"{IF_WHOLE}, and no reviewer added an unmarked note to their review"
MOVES = {"up": "raised their score", "down": "lowered their score", "": "revised their score"}


def ratings(digest: Digest) -> Iterator[DraftSentence]:
    thread = digest.thread
    if rated := [review for review in thread.reviews if review.rating is not None or review.recommendation]:
        yield DraftSentence(ratings_sentence(thread), sources=[digest.opening(review.id) for review in rated])


def differences(concerns: list[Story]) -> Iterator[DraftSentence]:
    """The topics of the disagreements that the concerns go on to tell."""
    if opposed := [story for story in concerns if story.against and story.topic][:2]:
        sources = [quote for story in opposed for side in (story.claim, story.against) if side for quote in side.quotes]
        text = f"The reviews differ on {listed(story.topic for story in opposed)}."
        yield DraftSentence(text, sources=sources)


def discussion(digest: Digest, excerpts: Excerpts, concerns: list[Story], is_told: bool) -> Iterator[DraftSentence]:
    """How each reviewer ended, or that none came back. `is_told` says that the draft has told of the response."""
    if not any(post.writer == "author" for post in digest.thread.posts):
        if len(digest.thread.posts) == len(digest.reviewers) == len(_silent(digest)) > 0:  # or it may be unsigned
            yield DraftSentence("The authors have not posted a response.", flag=IF_WHOLE)
        return
    groups: dict[str, list[Quote]] = {}
    for reviewer in digest.reviewers:
        if (ending := _ending(reviewer, digest, concerns)) and all(map(excerpts.is_public, ending[1])):
            groups.setdefault(ending[0], []).extend(quote.bare for quote in ending[1])
    if groups:
        parts = [f"{who(quote.name for quote in quotes)} {what}" for what, quotes in groups.items()]
        text = "; ".join(parts) if len(parts) > 2 else ", while ".join(parts)
        yield DraftSentence(f"After the rebuttal, {text}.", sources=[q for quotes in groups.values() for q in quotes])
    elif len(_silent(digest)) == len(digest.reviewers) > 0:
        answers = [story.point.reply[0].bare for story in concerns if story.is_answered and not is_told]
        text = "The authors responded to the concerns, but no reviewer commented on their response."
        text = text if answers else "No reviewer commented on the authors' response."
        yield DraftSentence(text, sources=answers, flag=IF_SILENT)


def _ending(reviewer: Reviewer, digest: Digest, concerns: list[Story]) -> tuple[str, list[Quote]] | None:
    """The words, and their sources. A tagger confuses neighbouring states, so the words are true of those too."""
    change, said, words = reviewer.score_change, _last_words(reviewer, digest, concerns), []
    states, may_be_raised = {last.state for last in said}, bool(change and change.direction != "down")
    if states == {"satisfied"}:
        words.append("welcomed the response")
    elif said and "satisfied" not in states and not (may_be_raised and change and change.state == "made"):
        words.append("still had concerns")
    if change and change.state != "offered":
        words.append(MOVES[change.direction] if change.state == "made" else "kept their score")
        if change.state == "made" and not change.direction and reviewer.rating is not None:
            words[-1] += f" to {reviewer.rating:g}"  # or the context would suggest a direction
    return (" and ".join(words), [*said[:1], *filter(None, [change])]) if words else None


def scores(digest: Digest, excerpts: Excerpts) -> Iterator[DraftSentence]:
    """Each reviewer's rating, and what they said of it. How it would have moved is for the chair to judge."""
    silent = _silent(digest)
    for reviewer in digest.reviewers:
        change, sources = reviewer.score_change, [digest.opening(reviewer.review_id)]
        text = f"{reviewer.alias} gave {'no rating' if reviewer.rating is None else f'a rating of {reviewer.rating:g}'}"
        if change and excerpts.is_public(change):
            stated = {"made": MOVES[change.direction], "kept": "kept it", "offered": "offered to reconsider it"}
            text, sources = f"{text}, and {stated[change.state]}", [*sources, change.bare]
            if change.state == "made" and reviewer.rating is not None:
                text = f"{reviewer.alias} {stated['made']}, which is now {reviewer.rating:g}"
        elif reviewer.alias in silent:
            text += ", and did not comment further"
        yield DraftSentence(f"{text}.", sources=sources, flag="add how you think that this score would have moved")


def _last_words(reviewer: Reviewer, digest: Digest, concerns: list[Story]) -> list[FollowUp]:
    """On all their concerns, unless the draft has told each of those words already."""
    sure = [point for point in digest.of_kind("concern") if "after" not in point.doubtful]
    said = [last for point in sure if (last := point.last_word(reviewer.alias))]
    is_told = all(any(last.overlaps(told) for story in concerns for told in story.after) for last in said)
    return [] if is_told else sorted(said, key=lambda last: last.specific)


def _silent(digest: Digest) -> list[str]:
    """Those with no later word. If a reply is unsigned, it may be anyone's, and nobody is called silent."""
    reviews = {reviewer.review_id for reviewer in digest.reviewers}
    if any(p.writer == "official_reviewer" and not p.alias and p.id not in reviews for p in digest.thread.posts):
        return []
    spoke = {said.name for point in (*digest.points, *digest.minor) for said in point.after}
    spoke |= {post.name for post in digest.thread.posts if post.id not in reviews}
    spoke |= {
        r.alias for r in digest.reviewers if r.last_words or (r.score_change and r.score_change.state != "offered")
    }
    return [reviewer.alias for reviewer in digest.reviewers if reviewer.alias not in spoke]
