"""Points as prose: who said each thing is computed, and what they said is an edit or a quote."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from rammer.composing.excerpt import TURNS, Excerpt, bare
from rammer.composing.sentence import DraftSentence
from rammer.composing.story import Story
from rammer.composing.wording import agreeing, ended, is_statement, lowered, quoted, who, with_turn
from rammer.thread.sentences import split_sentences
from rammer.thread.thread import ABSTRACT_ID, Thread

Choice = TypeVar("Choice")
# For each occasion, frames that are taken in turn: (before a statement, before a quote or a fragment).
FRAMES = {
    "strength": [
        ("In the paper's favour, {} notes that", "In the paper's favour, {} notes:"),
        ("{} finds that", "{} names another strength:"),
        ("For {},", "{} also has praise:"),
    ],
    "same strength": [("{} also finds that", "{} names another strength:")],
    # A concern is told in the past, since the discussion may have settled it.
    "first": [("On the critical side, {} noted that", "On the critical side, {} wrote:")],
    "concern": [
        ("{} pointed out that", "{} raised a further concern:"),
        ("{} observed that", "{} had another reservation:"),
        ("{} remarked that", "{} commented:"),
    ],
    "same concern": [("{} also noted that", "{} also wrote:"), ("{} added that", "{} added:")],
    "against": [
        ("{}, by contrast, found that", "{} saw it differently:"),
        ("For {}, however,", "{}, however, wrote:"),
    ],
    "retort": [
        ("After the rebuttal, {} commented that", "After the rebuttal, {} commented:"),
        ("In a later comment, {} wrote that", "In a later comment, {} wrote:"),
    ],
    "reply": [
        ("The authors replied that", "The authors replied:"),
        ("The authors answered that", "The authors answered:"),
        ("The authors responded that", "In their response, the authors wrote:"),
    ],
    "change": [
        ("In the rebuttal, the authors said that", "In the rebuttal, the authors wrote:"),
        ("They also said that", "They also wrote:"),
        ("They add that", "They add:"),
    ],
    "promise": [("They say that", "They write:"), ("They add that", "They add:")],
}
OF_THE_PAPER = re.compile(r"^It |\b[Tt]h(?:e|is) paper\b|\b[Tt]he authors\b")
THEIRS = re.compile(r"(?:They|Their|The authors)\b")
UNCLEAR = re.compile(r"It is (?:unclear|not clear) (?=(?:how|why|what|whether|which|where|when|if)\b)")
CHANGES = ("In the rebuttal, the authors reported that they", "Beyond that, they", "In addition, they")
OPINION = re.compile(r"^(?:say|note|believe|think|argue|clarify|emphasi[sz]e|point out) that,? ")
ECHOES = ("{} raised a similar concern.", "{} made a similar point.", "A similar concern came from {}.")
ON_TOPIC = ("{} also had concerns about {}.", "{} had reservations about {} as well.")
# A tagger often confuses "partly" and "objects", so both get words that are true of either.
OUTCOMES = {
    True: ("was satisfied on this point", "were satisfied on this point"),
    False: ("still had doubts afterwards", "still had doubts afterwards"),
}
STATES = {
    "done": "The authors report that they have addressed this.",
    "promised": "The authors promise to address this.",
    "conceded": "The authors concede this.",
    "disputed": "The authors dispute this.",
    "explained": "The authors have given an explanation.",
}
UNTOLD_REPLY = "the authors answered this: read their answer, which the draft does not tell"
UNCLEAR_PICK = "no sentence of this concern stands well alone: read it in the review, and reword it"
NO_REPLY = "no sure reply to this was found: see whether the authors answered it"


class Teller:
    """Tells one draft. It remembers its frames, so as not to repeat them.

    Args:
        edits: The edits that passed the alignment. Any other excerpt is quoted.
    """

    def __init__(self, thread: Thread, edits: Mapping[Excerpt, str]) -> None:
        self.thread = thread
        self.edits = {excerpt: with_turn(edit, excerpt, thread) for excerpt, edit in edits.items()}
        self.turns: Counter[str] = Counter()
        self.speaker = ""

    def about(self, excerpt: Excerpt) -> DraftSentence:
        self.turns["about"] += 1
        if edit := self.edits.get(excerpt):
            text = re.sub("^The paper (?=[a-z]+s )", "It ", edit) if self.turns["about"] > 1 else edit
            if excerpt.quotes[0].review_id == ABSTRACT_ID and not OF_THE_PAPER.search(edit):
                text = f"According to the authors, {lowered(text, self.thread)}"
            return DraftSentence(text, "model", list(excerpt.quotes))
        is_theirs = excerpt.name in {post.name for post in self.thread.documents if post.writer == "author"}
        frame = "In the authors' words:" if is_theirs else f"As {excerpt.name} sums it up:"
        frame = frame if self.turns["about"] == 1 else "Further:"
        return DraftSentence(f"{frame} {quoted(excerpt)}", "quote", list(excerpt.quotes))

    def story(self, story: Story, answers: bool = True, alone: bool = False) -> list[DraftSentence]:
        """`answers` adds the authors' answer and the outcome. `alone` is for a point outside a draft."""
        claim = self._claim(story, alone)
        has_answers = any(post.writer == "author" for post in self.thread.posts)
        if answers and has_answers and story.point.kind == "concern" and not (story.reply or claim.flag):
            claim = replace(claim, flag=UNTOLD_REPLY if story.is_answered else NO_REPLY)
        echo = []
        if story.claim and story.echoes and story.point.kind == "concern":
            others = who(quote.name for quote in story.echoes)
            frame = self._next("echo", ECHOES) if story.is_echoed_closely else self._next("on topic", ON_TOPIC)
            echo = [DraftSentence(frame.format(others, story.topic), sources=story.echoes)]
        against = [self._framed("against", story.against)] if story.against else []
        answer = list(self._answers(story)) if answers else []
        # After a loose echo, the answer would seem to be to that. A last word of its reviewer needs it, though.
        is_first = story.is_echoed_closely or any(said.name == q.name for said in story.after for q in story.echoes)
        sentences = [claim, *echo, *against, *answer] if is_first else [claim, *against, *answer, *echo]
        return [replace(sentence, point=story.point.id) for sentence in sentences]

    def change(self, point_id: str | None, excerpt: Excerpt, occasion: str) -> DraftSentence:
        """One of a list. `occasion` is "change" or "promise"."""
        sentence, (lead, _, rest) = (
            self._framed(occasion, excerpt),
            self.edits.get(excerpt, "").partition("The authors "),
        )
        if rest and not lead:
            rest, turn = OPINION.sub("", rest), self.turns[occasion] - 1
            if not OPINION.match(self.edits[excerpt].removeprefix("The authors ")) or rest.startswith("they "):
                subject = CHANGES[turn % len(CHANGES)] if occasion == "change" else "They"
                sentence = replace(sentence, text=f"{subject} {rest.removeprefix('they ')}")
            else:
                sentence = replace(sentence, text=f"{FRAMES[occasion][turn % len(FRAMES[occasion])][0]} {rest}")
        return replace(sentence, point=point_id)

    def _claim(self, story: Story, alone: bool) -> DraftSentence:
        point, claim = story.point, story.claim
        if claim is None:
            credit = f" This was raised by {who(quote.name for quote in story.sources)}." if story.sources else ""
            return DraftSentence(ended(" ".join(point.text.split())) + credit, "chair", story.sources, "your own words")
        is_first, occasion = not self.turns[f"any {point.kind}"], point.kind
        self.turns[f"any {point.kind}"] += 1
        if claim.name == self.speaker and not is_first:
            occasion = f"same {point.kind}"
        if point.kind == "concern" and is_first and not alone:
            occasion = "first"
        self.speaker = "" if story.echoes and point.kind == "concern" else claim.name
        sentence = self._framed(occasion, claim)
        return replace(sentence, flag=UNCLEAR_PICK) if "picked" in point.doubtful else sentence

    def _answers(self, story: Story) -> Iterator[DraftSentence]:
        point = story.point
        if story.reply:
            yield self._reply(story.reply)
        elif point.reply_state and not point.reply:  # only a chair sets the one without the other
            yield DraftSentence(STATES[point.reply_state], flag="your own label")
        if story.retort:
            yield self._framed("retort", story.retort)
        rest = [said for said in story.after if not story.retort or said.name != story.retort.name]
        for is_satisfied, words in OUTCOMES.items():
            if said := [one.bare for one in rest if (one.state == "satisfied") == is_satisfied]:
                yield DraftSentence(f"{agreeing((one.name for one in said), *words)}.", sources=said)

    def _reply(self, excerpt: Excerpt) -> DraftSentence:
        edit = self.edits.get(excerpt, "")
        if not edit.startswith("The authors "):
            return self._framed("reply", excerpt)
        rest = self._attributed(edit.removeprefix("The authors "), excerpt)
        # It stays the authors' word. "In response, they did" would also claim that they had not done it before.
        said = OPINION.sub("", rest) if OPINION.match(rest) else f"they {rest}"
        text = f"{self._next('reply', FRAMES['reply'])[0]} {said}"
        return DraftSentence(text, "model", list(excerpt.quotes))

    def _framed(self, occasion: str, excerpt: Excerpt) -> DraftSentence:
        before_statement, before_any = (frame.format(excerpt.name) for frame in self._next(occasion, FRAMES[occasion]))
        if (edit := self.edits.get(excerpt)) is None:
            return DraftSentence(f"{before_any} {quoted(excerpt)}", "quote", list(excerpt.quotes))
        edit = self._attributed(edit, excerpt)
        if occasion in ("concern", "same concern") and (unclear := UNCLEAR.match(edit)):
            verb = "asked" if "?" in excerpt.text else "found it unclear"
            return DraftSentence(f"{excerpt.name} {verb} {edit[unclear.end() :]}", "model", list(excerpt.quotes))
        frame = before_statement if is_statement(edit) else before_any
        return DraftSentence(f"{frame} {lowered(edit, self.thread)}", "model", list(excerpt.quotes))

    def _attributed(self, edit: str, excerpt: Excerpt) -> str:
        """Without its writer, a second sentence would be in the chair's own voice."""
        first, *more = map(str.strip, split_sentences(edit))
        writer = "they" if excerpt.kind == "reply" else "the reviewer"
        for text in more:
            turn, rest = "However, " * bool(TURNS.match(text)), bare(text)
            if turn or excerpt.kind != "reply" or not THEIRS.match(text):
                text = f"{turn}{writer} added{' that' if is_statement(rest) else ':'} {lowered(rest, self.thread)}"
            first += f" {text[0].upper()}{text[1:]}"
        return first

    def _next(self, occasion: str, choices: Sequence[Choice]) -> Choice:
        self.turns[occasion] += 1
        return choices[(self.turns[occasion] - 1) % len(choices)]
