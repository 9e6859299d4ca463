"""A draft, written a sentence at a time from a digest's points."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Protocol

from rammer.composing.alignment import fault
from rammer.composing.choosing import Chooser
from rammer.composing.claims import VERDICT, contradictions
from rammer.composing.decision import conclusion, promises
from rammer.composing.excerpt import Excerpt, Excerpts
from rammer.composing.form import Field, Form
from rammer.composing.leaks import find_leaks
from rammer.composing.mending import mended
from rammer.composing.plan import Plan, make_plan
from rammer.composing.sentence import DraftSentence, Dropped
from rammer.composing.standing import differences, discussion, ratings, scores
from rammer.composing.story import Story, story_of
from rammer.composing.telling import Teller
from rammer.digest.digest import Digest
from rammer.thread.sentences import split_sentences
from rammer.thread.thread import ABSTRACT_ID
from rammer.thread.withheld import Withheld

USUAL_PARTS = ("about", "ratings", "strengths", "concerns", "discussion", "decision")
RUNS_ON = (("ratings", "strengths"), ("discussion", "decision"), ("decision", "promises"))  # in one paragraph
CONFIRM = "confirm that these belong here"
PARAGRAPH_WORDS = 45  # past it, the next concern begins a paragraph


class Writer(Protocol):
    def edit(self, excerpts: Sequence[Excerpt]) -> list[str]:
        """Each excerpt in a chair's voice, or "" to have it quoted."""


@dataclass(frozen=True)
class CheckedDraft:
    sentences: list[DraftSentence]
    dropped: list[Dropped]
    disclosure: str
    titles: list[str] = field(default_factory=list)  # of the form's fields, if there is a form
    warnings: list[str] = field(default_factory=list)  # such as that another writer had to stand in

    @property
    def fields(self) -> dict[str, str]:
        """The text of each of the form's fields, by its title."""
        return {title: _text([s for s in self.sentences if s.field == title]) for title in self.titles}

    @property
    def meta_review(self) -> str:
        if not self.titles:
            return _text(self.sentences)
        return "\n\n".join(f"{title}\n\n{text}".strip() for title, text in self.fields.items())


def _text(sentences: list[DraftSentence]) -> str:
    paragraphs = groupby(sentences, lambda sentence: sentence.paragraph)
    return "\n\n".join(" ".join(sentence.text for sentence in paragraph) for _, paragraph in paragraphs)


def compose(
    digest: Digest,
    raw: str = "",
    decision: str | None = None,
    reason: str = "",
    withheld: Withheld | None = None,
    *,
    writer: Writer | None = None,
    form: Form | None = None,
) -> CheckedDraft:
    """Args:
    raw: A model's whole meta-review. Its first sentence opens the draft if it says only what the abstract says.
    decision: "accept" or "reject". Without it, the draft recommends nothing.
    reason: The chair's reason for the decision. It is flagged if the ratings contradict it, and never changed.
    withheld: `Reading.withheld`, so that no real name or committee-only text is repeated.
    writer: `Drafter.writer`. Without it, the draft quotes.
    form: A venue's form, from `load_form`.
    """
    reason, excerpts = " ".join(reason.split()), Chooser(digest, withheld or Withheld())
    if decision not in (None, *VERDICT):
        raise ValueError(f"`decision` must be 'accept' or 'reject', got {decision!r}")
    if reason and not decision:
        raise ValueError("a reason needs a decision")
    usual = (*USUAL_PARTS, "promises") if decision == "accept" else USUAL_PARTS
    fields = form.fields if form else (Field("", usual),)
    parts = {part for one in fields for part in one.parts}
    if form and decision and "decision" not in parts:
        raise ValueError(f'the form {form.name} has no field with the part "decision"')

    plan = make_plan(excerpts, "promises" in parts, decision)
    opening, unused = _opening(raw, digest)
    edits, refused = _edits(plan.excerpts, writer)
    if opening and excerpts.is_public(opening[0].quotes[0]):
        plan, edits = replace(plan, about=[opening[0]]), edits | dict([opening])
    told = _Parts(digest, excerpts, plan, Teller(digest.thread, edits), decision, reason)
    paragraphs = [(one.title, paragraph) for one in fields for paragraph in told.paragraphs(one.parts)]
    sentences = [
        replace(_checked(sentence, excerpts, decision), paragraph=number, field=title)
        for number, (title, paragraph) in enumerate(paragraphs)
        for sentence in paragraph
    ]
    uses_models = bool(raw or writer or digest.uses_model)
    titles = [one.title for one in fields] if form else []
    return CheckedDraft(sentences, [*unused, *plan.dropped, *refused], disclosure(uses_models), titles)


def tell_point(
    digest: Digest, point_id: str, *, writer: Writer | None = None, withheld: Withheld | None = None
) -> list[DraftSentence]:
    """One point: who raised it, the answer and how it ended. Empty if none of its sentences can stand in a draft."""
    excerpts = Chooser(digest, withheld or Withheld())
    if (story := story_of(digest.point(point_id), excerpts)) is None:
        return []
    teller = Teller(digest.thread, _edits(story.excerpts, writer)[0])
    return [_checked(sentence, excerpts, None) for sentence in teller.story(story, alone=True)]


def disclosure(uses_models: bool = True, llm: str = "") -> str:
    """`uses_models` is about Rammer's own models. `llm` names the user's language model, if it took part."""
    means = "language models" if uses_models else "fixed rules and no language model"
    if llm:
        means = f"the language model {llm}" + (" and Rammer's own models" if uses_models else "")
    return f"A first draft of this meta-review was made with Rammer, using {means}. I am responsible for the text."


def _edits(excerpts: list[Excerpt], writer: Writer | None) -> tuple[dict[Excerpt, str], list[Dropped]]:
    """The edits that say only what their sources say, and why the others were refused."""
    edits, refused = {}, []
    for excerpt, edit in zip(excerpts, writer.edit(excerpts), strict=True) if writer else ():
        text, found = mended(excerpt, edit) if edit else ("", "")
        if text:
            edits[excerpt] = text
        if found:
            refused.append(Dropped(edit, f"{found}, so its source is {'followed' if text else 'quoted'} instead"))
    return edits, refused


def _opening(raw: str, digest: Digest) -> tuple[tuple[Excerpt, str] | None, list[Dropped]]:
    sentences, opening = [" ".join(sentence.split()) for sentence in split_sentences(raw)], None
    for quote in digest.quotes() if sentences else ():
        if quote.review_id == ABSTRACT_ID and not fault(quote.plain, sentences[0], "about"):
            opening = Excerpt("about", (quote,)), sentences.pop(0)
            break
    return opening, [Dropped(sentence, "it is not an edit of a sentence of the thread") for sentence in sentences]


def _checked(sentence: DraftSentence, excerpts: Excerpts, decision: str | None) -> DraftSentence:
    """The chair's own words are never changed, but they are flagged."""
    if sentence.origin == "chair":
        for part in split_sentences(sentence.text):
            errors = [message for _, message in find_leaks(part, excerpts.withheld, excerpts.thread)]
            if errors := errors + [found.message for found in contradictions(part, excerpts.thread, decision)]:
                return replace(sentence, flag=f"the check objects: {errors[0]}")
    return sentence


@dataclass(frozen=True)
class _Parts:
    """The paragraphs of each part that a form can name."""

    digest: Digest
    excerpts: Excerpts
    plan: Plan
    teller: Teller
    decision: str | None
    reason: str

    def paragraphs(self, parts: Sequence[str]) -> list[list[DraftSentence]]:
        paragraphs: list[list[DraftSentence]] = []
        last = ""
        for part in parts:
            if new := [paragraph for paragraph in self._part(part) if paragraph]:
                if (last, part) in RUNS_ON:
                    paragraphs[-1] += new.pop(0)
                paragraphs, last = paragraphs + new, part
        return paragraphs

    def _part(self, part: str) -> Iterator[list[DraftSentence]]:
        digest, plan, teller = self.digest, self.plan, self.teller
        if part == "about":
            yield [teller.about(excerpt) for excerpt in plan.about]
        elif part == "ratings":
            yield [*ratings(digest), *differences(plan.concerns)]
        elif part == "strengths":
            yield [sentence for story in plan.strengths for sentence in teller.story(story)]
        elif part in ("concerns", "objections"):
            yield from self._concerns(plan.concerns, [], answers=part == "concerns")
        elif part == "addressed":
            lead = [DraftSentence("The response settled the following.", flag=CONFIRM)]
            yield from self._concerns([story for story in plan.concerns if story.is_settled], lead)
        elif part == "outstanding":
            lead = [DraftSentence("The reviewers have not said that the following is settled.", flag=CONFIRM)]
            yield from self._concerns([story for story in plan.concerns if not story.is_settled], lead)
        elif part == "discussion":
            changes = [teller.change(*change, "change") for change in plan.changes]
            yield [*changes, *discussion(digest, self.excerpts, plan.concerns, plan.tells_response)]
        elif part == "scores":
            yield list(scores(digest, self.excerpts))
        elif part == "promises":
            yield list(promises(plan, teller))
        elif part == "decision" and self.decision:
            yield list(conclusion(digest, plan, self.decision, self.reason))

    def _concerns(
        self, stories: list[Story], lead: list[DraftSentence], answers: bool = True
    ) -> Iterator[list[DraftSentence]]:
        paragraph = lead if stories else []
        # Concerns on one topic are told together, where the weightiest of them stands.
        topics = [story.topic or story.point.id for story in stories]
        for _, story in sorted(zip(topics, stories, strict=True), key=lambda pair: topics.index(pair[0])):
            if sum(len(sentence.text.split()) for sentence in paragraph) > PARAGRAPH_WORDS:
                yield paragraph
                paragraph = []
            paragraph = paragraph + self.teller.story(story, answers)
        yield paragraph
