"""What a digest, and the findings of a check, say on a terminal or in Markdown."""

from collections.abc import Iterator, Sequence

from rammer.checking.check import Finding
from rammer.digest import Digest, Point
from rammer.digest.before_decision import awaited, reminders, review_flags
from rammer.digest.remarks import parts_of
from rammer.report import phrases
from rammer.report.lines import Line, as_markdown, for_terminal
from rammer.thread.quote import Quote, runs

__all__ = ["Line", "as_markdown", "cited", "digest_lines", "finding_lines", "for_terminal"]

CONCERNS, STRENGTHS, DIFFERENCES = 5, 2, 2  # on the first screen
# What a full screen leaves out, the last first. The labels of an answer and of an ending always stay.
FIRST_ANSWER, LAST_WORDS, SECOND_OF_A_KIND, LATER_ANSWERS = range(1, 5)


def cited(quote: Quote) -> str:
    return f"\u201c{quote.plain}\u201d [{quote.review_id} {quote.start}-{quote.end}]"


def digest_lines(digest: Digest, full: bool = False) -> Iterator[Line]:
    """One screen, or with `full` every point, whole passages with their places, and the reminders."""
    thread = digest.thread
    yield Line(0, f"{thread.title} ({thread.paper_id})" if thread.title else thread.paper_id)
    yield from _reviewers(digest, full)
    yield from _every_point(digest) if full else _first_points(digest)
    yield from _before_the_decision(digest, full)
    if not full:
        yield from _the_rest(digest)


def _reviewers(digest: Digest, full: bool) -> Iterator[Line]:
    yield Line(1, f"Reviewers: {phrases.standing_of(digest)}")
    for reviewer in digest.reviewers:
        facts = phrases.reviewer_facts(reviewer, digest.thread)
        scores = ", ".join(facts[name] for name in ("rating", "confidence") if name in facts)
        position = phrases.final_position(digest, reviewer)
        yield Line(2, f"{reviewer.alias} ({scores}): {position}", lead=reviewer.alias)
        if reviewer.ethics:
            yield Line(3, facts["ethics"], None if full else 2)
        if full and reviewer.last_words:
            yield Line(3, f"Last words: {cited(reviewer.last_words)}")
        elif words := phrases.closing_words(digest, reviewer):
            yield Line(3, f"\u201c{words.plain}\u201d", 2, quiet=True, spare=LAST_WORDS)


def _heading(point: Point) -> str:
    return f"{phrases.aspect_label(point.aspect)}, from {phrases.raised_by(point)}"


def _said(point: Point) -> str:
    return point.text or f"\u201c{point.headline}\u201d"


def _first_points(digest: Digest) -> Iterator[Line]:
    concerns, strengths = digest.of_kind("concern"), digest.of_kind("strength")
    yield Line(1, "What decides the paper" + ("" if concerns else ": no concern was found"))
    for number, point in enumerate(concerns[:CONCERNS], 1):
        answer = f"authors: {phrases.reply_label(point)}" if point.reply or phrases.has_rebuttal(digest) else ""
        facts = " \u00b7 ".join(filter(None, (_heading(point), answer, phrases.ending(point))))
        yield Line(2, facts, number=number, lead=_heading(point))
        yield Line(3, _said(point), 3 if number <= 2 else 2)
        if point.reply:
            spare = FIRST_ANSWER if number == 1 else LATER_ANSWERS + number
            yield Line(3, f"Authors: \u201c{phrases.reply_gist(point)}\u201d", 2, quiet=True, spare=spare)

    if strengths:
        yield Line(1, "In its favour")
    for place, point in enumerate(strengths[:STRENGTHS]):
        who = phrases.raised_by(point)
        yield Line(2, f"{who}: {_said(point)}", 2, lead=who, spare=SECOND_OF_A_KIND if place else 0)

    opposed = [(number, point) for number, point in enumerate(concerns, 1) if point.against]
    opposed.sort(key=lambda item: "against" in item[1].doubtful)
    yield Line(1, "Where the reviewers differ" + ("" if opposed else ": no opposite views were found"))
    for place, (number, point) in enumerate(opposed[:DIFFERENCES]):
        other, but = point.against[0], "perhaps against" if "against" in point.doubtful else "against"
        spare, what = SECOND_OF_A_KIND if place else 0, f"concern {number}" if number <= CONCERNS else "that"
        if number > CONCERNS:
            who = phrases.names(quote.name for quote in point.picked or point.raised[:1])
            yield Line(2, f"{who}: {_said(point)}", 2, lead=who, spare=spare)
        yield Line(2, f"{other.name}, {but} {what}: \u201c{other.plain}\u201d", 2, lead=other.name, spare=spare)


def _the_rest(digest: Digest) -> Iterator[Line]:
    concerns = digest.of_kind("concern")
    counts = {
        "concern": len(concerns),
        "strength": len(digest.of_kind("strength")),
        "disagreement": len([point for point in concerns if point.against]),
        "minor point": len(digest.minor),
    }
    if found := [f"{count} {name}{'' if count == 1 else 's'}" for name, count in counts.items() if count]:
        yield Line(1, f"--full shows it all: {phrases.listed(found)}", quiet=True)


def _every_point(digest: Digest) -> Iterator[Line]:
    if digest.about:
        yield Line(1, "What the paper does")
        yield from (Line(2, f"{quote.name}: {cited(quote)}") for quote in digest.about)
    kinds = {
        "Concerns": digest.of_kind("concern"),
        "Strengths": digest.of_kind("strength"),
        "Minor points": digest.minor,
    }
    for title, points in kinds.items():
        yield Line(1, title + ("" if points else ": none found"))
        for number, point in enumerate(points, 1):
            heading = _heading(point)
            yield Line(2, heading + (f": {point.text}" if point.text else ""), number=number, lead=heading)
            yield from (
                Line(3, f"{part.passage.name}: {cited(part.passage)}") for part in parts_of(point, digest.thread)
            )
            yield from _exchange(digest, point, is_main=title == "Concerns")
    if digest.changes:
        yield Line(1, "The main changes, in the authors' words")
        yield from (Line(2, cited(quote)) for quote in digest.changes)


def _exchange(digest: Digest, point: Point, is_main: bool) -> Iterator[Line]:
    def doubt(link: str) -> str:
        return phrases.DOUBTFUL if link in point.doubtful else ""

    for number, (reply, _) in enumerate(runs(point.reply, digest.thread)):
        yield Line(4, f"Authors, {'also' if number else phrases.reply_label(point)}: {cited(reply)}")
    if is_main and not point.reply and phrases.has_rebuttal(digest):
        yield Line(4, "Authors: no reply found")
    for said in phrases.later_words(point, digest.thread):
        whole = "" if said.specific else ", of the rebuttal as a whole"
        yield Line(4, f"{said.name}, {phrases.AFTER_LABELS[said.state]}{whole}{doubt('after')}: {cited(said)}")
    for quote in point.against:
        yield Line(4, f"{quote.name} says the opposite{doubt('against')}: {cited(quote)}")


def _before_the_decision(digest: Digest, full: bool) -> Iterator[Line]:
    flags, silent = review_flags(digest), [reviewer.alias for reviewer in awaited(digest)]
    if flags or silent:
        yield Line(1, "Before the decision")
    yield from (Line(2, f"{flag.reviewer}: {flag.message}", lead=flag.reviewer) for flag in flags)
    if silent and not full:
        yield Line(2, f"Remind {phrases.names(silent)} to answer (--full has a message to copy)")
    for reminder in reminders(digest) if full else ():
        yield Line(2, f"{reminder.reviewer} has not answered the rebuttal. A message to copy:")
        yield Line(3, reminder.message, verbatim=True)


def finding_lines(findings: Sequence[Finding]) -> Iterator[Line]:
    errors = sum(finding.severity == "error" for finding in findings)
    yield Line(1, f"Errors: {errors}; notes: {len(findings) - errors}")
    for finding in findings:
        yield Line(2, f"{finding.severity}, {finding.kind.replace('_', ' ')}: {finding.message}")
        if finding.sentence:
            yield Line(3, f"The text: \u201c{finding.sentence}\u201d")
        yield from (Line(3, f"{quote.name}: {cited(quote)}") for quote in finding.evidence)
