"""The one or two sentences of the thread from which a sentence of the draft is written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rammer.composing.leaks import find_leaks
from rammer.thread.quote import Quote
from rammer.thread.sentences import BULLET, TABLE, sentence_spans
from rammer.thread.thread import Thread
from rammer.thread.withheld import Withheld
from rammer.thread.words import STOP, content_words, stem

MARKUP = re.compile(r"^[\s>#*_+\u2022\u2013\u2014-]+|(?<![\s*_])[\s*_]+$")
LABEL = re.compile(
    r"(?i)^(?:strengths?|weakness(?:es)?|pros|cons|questions?|summary|answer|response|reply|a|re|[a-z]\d\d?)\W?: *"
)
LEAD_IN = re.compile(
    r"(?i)^(?:(?:however|but|also|and|moreover|furthermore|in addition(?=,)|additionally|besides(?=,)|unfortunately"
    r"|(?:first|second|third)(?:ly)?(?=,)|finally|lastly|that said|yet|nonetheless|nevertheless|overall(?=,)"
    r"|in particular|specifically(?=,)|for (?:example|instance)|on the other hand|therefore|thus|hence|so(?=,)"
    r"|though(?=,)|in fact|indeed|yes(?=,)|in summary|in short|as a consequence"
    r"|as mentioned (?:above|previously|earlier|before))\b,? )+"
)
LEANS_ON_CONTEXT = re.compile(
    r"(?i)^(?:th(?:is|at|ese|ose)\b(?! (?:paper|work|submission|manuscript|study|method|approach|is an?|seems to be))"
    r"|they|such|both of|otherwise|i\.e|e\.g|in (?:this|that) (?:way|sense|case)|if (?:so|not)\b"
    r"|(?:without|given|due to|because of|despite) (?:this|these|those|that(?=,)|such)|instead(?=,)|rather(?=,)"
    r"|similarly|likewise|in contrast(?=,)|as a result(?=,)"
    r"|it (?!(?:is|'s|was|would|will|seems|appears|remains|looks|needs|may|might|could|should)\b))"
    r"|\bthe (?:former|latter)\b"
)
# The small words of an objection or a request. A concern without any may be only the setting of one.
OBJECTS = re.compile(
    r"(?i)\?|n't\b|\b(?:not?|cannot|never|without|but|however|though|only|too|should|would|could|needs?|rather"
    r"|lack\w*|limit(?:ed|s|ations?)|mis(?:s|lead)\w+|un(?:clear|convinc|fair|sur|realist|dermin)\w*|insufficient\w*"
    r"|weak\w*|hard|difficult|confus\w+|incremental|marginal\w*|question\w*|fail\w*|poor\w*|small|little|already)\b"
)
# "this assumption" or "the above results", but not "this paper".
POINTS_BACK = re.compile(
    r"(?i)\b(?:this|these|those|such(?! as| that)(?: an?)?|aforementioned|above(?:[ -]mentioned)?"
    r"|that(?= (?:sentence|claim|section|work)\b)|the(?= (?:issue|problem)s? by)) "
    r"(?!(?:new |proposed )?(?:paper|work|submission|manuscript|study|method|approach|model|framework|algorithm"
    r"|technique|idea|area|field)\b)([a-z-]+)(?: ([a-z-]+))?"
)
# A pronoun near the start of a passage has nothing in it to stand for. The "it" of "it is unclear" needs nothing.
PRONOUN = re.compile(
    r" (?:they|them|th(?:is|ese)(?=[.,?]| (?:is|are|will|would|can|could|should|may)\b)"
    r"|it(?! (?:is|was|would|will|seems|appears|remains|may|might|could|should|\w+ to) |'s))\b"
)
ELSEWHERE = re.compile(r"\b(?:do(?:ing|es)? (?:this|so)(?=[.,?])|s?he|explained later|(?:see|listed) below)\b")
ANTECEDENT = 3  # content words
TURNS = re.compile(r"(?i)^\W*(?:however|but|nevertheless|nonetheless|yet|that said|unfortunately)\b")
# Authors often begin an answer with a title for the question.
HEADING = re.compile(r"[\W\d]{0,8}(?:(?:Re\. )?[^:.*\n]{3,70}[*_:]{1,5} ?:? ?[*_]{0,3} +(?=[A-Z][a-z']*[ ,]))")
SPEAKS = re.compile(r"\b(?:[Ww]e|[Oo]ur|I)\b")
ANNOUNCES = re.compile(r"(?i)\b(?:the following|as follows|here (?:is|are)|(?:see|table|results?|shown) below)\b")
POINTS_ELSEWHERE = re.compile(r"(?i)\b(?:this|these|those|it|them|such|your?|accordingly|above|below|following)\b")


@dataclass(frozen=True)
class Excerpt:
    kind: str  # one of prompt.KINDS
    quotes: tuple[Quote, ...]  # all by one writer

    @property
    def name(self) -> str:
        return self.quotes[0].name

    @property
    def sentences(self) -> list[str]:
        return [quote.plain for quote in self.quotes]

    @property
    def text(self) -> str:
        return " ".join(self.sentences)

    @property
    def words(self) -> int:
        return len(self.text.split())

    @property
    def stands_alone(self) -> bool:
        """It can be read far from the concern that it answers."""
        return not POINTS_ELSEWHERE.search(self.sentences[0])


def bare(sentence: str) -> str:
    """Without its list marker, its label and a lead-in such as "However"."""
    text = MARKUP.sub("", sentence)
    marker = BULLET.match(text)
    return LEAD_IN.sub("", LABEL.sub("", MARKUP.sub("", text[marker.end() if marker else 0 :])))


def objects(text: str) -> bool:
    return bool(OBJECTS.search(bare(text)))


def leans_on_context(sentence: str) -> bool:
    return bool(LEANS_ON_CONTEXT.search(bare(sentence)))


def dangles(text: str) -> bool:
    """Whether it speaks of "this assumption", or the like, that it has not named."""
    text = bare(text)
    if ELSEWHERE.search(text) and len(sentence_spans(text)) == 1:
        return True
    if (pronoun := PRONOUN.search(text)) and len(content_words(text[: pronoun.start()])) < ANTECEDENT:
        return True
    for match in POINTS_BACK.finditer(text):
        named = [stem(word.lower()) for word in match.groups() if word]
        if match[1].lower() not in STOP and not set(named) & set(content_words(text[: match.start()])):
            return True
    return False


class Excerpts:
    """Finds passages that can stand alone, and that hold no real name or committee-only text."""

    def __init__(self, thread: Thread, withheld: Withheld) -> None:
        self.thread, self.withheld = thread, withheld
        self.posts = {post.id: post for post in thread.documents}

    def sentences(self, quote: Quote) -> Iterator[Quote]:
        """Those that are prose: no table, no heading and no announcement of a list."""
        return filter(_is_prose, self._split(quote))

    def with_context(self, sentence: Quote) -> tuple[Quote, ...]:
        """The sentence, after its neighbour if it needs that. Empty if even then it leans on something."""
        before = self.neighbour(sentence, -1)
        helps = before is not None and not leans_on_context(before.plain)
        if leans_on_context(sentence.plain):
            if before:
                return (before, sentence) if helps else ()
            return (sentence,) if bare(sentence.plain).startswith("It ") else ()  # opening a paragraph, it is the paper
        if before and helps and dangles(sentence.plain) and not dangles(f"{before.plain} {sentence.plain}"):
            return before, sentence
        return (sentence,)

    def neighbour(self, sentence: Quote, step: int) -> Quote | None:
        """The sentence before it (-1) or after it (1) in the same paragraph, if that is prose."""
        post = self.posts[sentence.review_id]
        line_start, line_end = post.text.rfind("\n", 0, sentence.start) + 1, f"{post.text}\n".find("\n", sentence.end)
        start, end = (line_start, sentence.start) if step < 0 else (sentence.end, line_end)
        found = list(self._split(Quote(post.id, sentence.name, start, end, post.text[start:end])))
        return next(filter(_is_prose, found[-1:] if step < 0 else found[:1]), None)

    def stands_alone(self, sentence: Quote) -> bool:
        return self.with_context(sentence) == (sentence,) and not dangles(sentence.plain)

    def is_in_last_post(self, said: Quote) -> bool:
        """False if its writer replied again later, and so may have changed their mind."""
        post = self.posts[said.review_id]
        later = (p for p in self.thread.posts if p.name == said.name and (p.created or 0) > (post.created or 0))
        return post.type == "official_review" or not any(later)  # an update within a review has no time of its own

    def is_public(self, quote: Quote) -> bool:
        return not any(find_leaks(quote.plain, self.withheld, self.thread))

    def _split(self, quote: Quote) -> Iterator[Quote]:
        post = self.posts[quote.review_id]
        for start, end in sentence_spans(quote.quote):
            if post.writer == "author" and not post.is_abstract and (title := HEADING.match(quote.quote, start, end)):
                start = start if SPEAKS.search(title[0]) else title.end()
            yield Quote(post.id, quote.name, quote.start + start, quote.start + end, quote.quote[start:end])


def _is_prose(sentence: Quote) -> bool:
    text = bare(sentence.plain)
    unclosed = text.count("(") - text.count(")")
    is_whole = not unclosed or (unclosed < 0 and text[:1].isupper())
    is_cut = text.endswith((":", "[...]")) or ANNOUNCES.search(text) or TABLE.search(sentence.quote)
    is_whole = is_whole and sum(map(text.count, '"\u201c\u201d')) % 2 == 0
    return len(text.split()) >= 3 and is_whole and not is_cut
