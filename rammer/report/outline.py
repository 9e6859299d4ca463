"""A digest as the skeleton of a meta-review, in Markdown, for the chair to edit."""

from collections.abc import Iterator

from rammer.digest.build import Digest, grouped
from rammer.report.digest_text import Line, as_markdown
from rammer.report.phrases import follow_up_label, heading_of, reviewer_facts, standing_of

STRENGTHS, CONCERNS = 5, 8


def outline(digest: Digest) -> str:
    return as_markdown(_lines(digest))


def _lines(digest: Digest) -> Iterator[Line]:
    yield Line(0, f"Meta-review: {digest.thread.title or digest.thread.paper_id}")
    yield Line(1, "What the paper claims")
    yield Line(2, "TO WRITE: the claims, in your words.")
    yield Line(1, f"Reviewers: {standing_of(digest)}")
    for reviewer in digest.reviewers:
        words = f"Last words: \u201c{reviewer.last_words.plain}\u201d" if reviewer.last_words else "Has not replied."
        yield Line(2, f"{reviewer.alias}: {'; '.join(reviewer_facts(reviewer, digest.thread).values())}. {words}")

    yield Line(1, "Strengths")
    strengths = grouped(digest.strengths)
    for group in strengths[:STRENGTHS]:
        yield Line(2, f"{heading_of(group)}: \u201c{group[0].plain}\u201d")
    yield from _rest(len(strengths) - STRENGTHS)

    yield Line(1, "Concerns, and how they were answered")
    for concerns in digest.main_concerns(CONCERNS):
        lead = concerns[0]
        yield Line(2, f"{heading_of(concerns)}: \u201c{lead.headline.plain}\u201d")
        yield Line(3, f"Authors, {lead.answer}" + (f": \u201c{lead.replies[0].plain}\u201d" if lead.replies else ""))
        said = f": \u201c{lead.follow_up.plain}\u201d" if lead.follow_up else ""
        yield Line(3, f"Follow-up of {lead.name}, {follow_up_label(lead)}{said}")
        yield Line(3, "TO WRITE: whether it still counts.")
    yield from _rest(len(grouped(digest.concerns)) - len(digest.main_concerns(CONCERNS)))

    if digest.disagreements:
        yield Line(1, "Where the reviewers differ")
    for disagreement in digest.disagreements:
        sides = (f"{q.name}: \u201c{q.plain}\u201d" for q in (disagreement.favourable, disagreement.critical))
        yield Line(2, f"{disagreement.aspect.capitalize()}. {' '.join(sides)}")
    yield Line(1, "Recommendation")
    yield Line(2, "TO WRITE: your decision, and the points that decided it.")


def _rest(count: int) -> Iterator[Line]:
    if count > 0:
        yield Line(2, f"The digest has {count} more.")
