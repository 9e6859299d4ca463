"""The sentences on what the paper does."""

import re

from rammer.composing.choosing import Chooser
from rammer.composing.excerpt import SPEAKS, Excerpt, bare
from rammer.thread.quote import Quote
from rammer.thread.thread import ABSTRACT_ID

OF_THE_PAPER = re.compile(r"(?i)(?:in )?(?:this|the) (?:paper|work|submission|manuscript|authors?)\b")
MIN_SUMMARY_WORDS, OPENING_WORDS = 12, 70


def opening(chooser: Chooser) -> list[Excerpt]:
    """The tagger's picks from the abstract. Without any, the first that speaks of the paper, there or in a review."""
    picks = [Excerpt("about", (sentence,)) for quote in chooser.digest.about for sentence in chooser.sentences(quote)]
    picks = [excerpt for excerpt in picks if chooser.is_public(excerpt.quotes[0])]
    if picks:
        return picks[: 1 + (sum(excerpt.words for excerpt in picks[:2]) <= OPENING_WORDS)]
    firsts = [s for r in chooser.thread.reviews for s in list(chooser.sentences(Quote.of(r, 0, len(r.text))))[:1]]
    summaries = [s for s in firsts if OF_THE_PAPER.match(bare(s.plain)) and len(s.plain.split()) >= MIN_SUMMARY_WORDS]
    summaries.sort(key=lambda one: -chooser.likeness(one.plain, " ".join(s.plain for s in firsts if s != one)))
    abstract = (quote for quote in chooser.digest.quotes() if quote.review_id == ABSTRACT_ID)
    own = [quote for quote in abstract if SPEAKS.search(quote.plain) or OF_THE_PAPER.match(quote.plain)]
    return list(filter(None, [chooser.first("about", ([sentence] for sentence in (*own, *summaries)))]))
