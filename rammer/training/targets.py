"""Making threads fit a short run: fewer posts to read, and meta-reviews that agree with the ratings."""

from dataclasses import replace

from rammer.composing.claims import VERDICT, claims_agreement, contradictions, verdict_of
from rammer.thread.aspects import aspects_of, judgements
from rammer.thread.sentences import split_sentences
from rammer.thread.thread import Document, Thread
from rammer.training.recipe import DataSettings


def prepared(thread: Thread, settings: DataSettings) -> Thread:
    thread = with_few_posts(thread, settings.max_other_posts)
    if settings.judgements_first:
        thread = replace(thread, posts=tuple(map(with_judgements_first, thread.posts)))
    return with_true_target(thread) if settings.true_targets else thread


def with_true_target(thread: Thread) -> Thread:
    """Leave out the target's sentences that the ratings contradict, and end with the decision if none states it."""
    decision = None if thread.accepted is None else "accept" if thread.accepted else "reject"
    kept = [
        sentence
        for sentence in split_sentences(thread.meta_review)
        if not any(contradictions(sentence, thread, decision)) and not (thread.is_split and claims_agreement(sentence))
    ]
    if decision and not any(verdict_of(sentence) == decision for sentence in kept):
        kept.append(VERDICT[decision])
    return replace(thread, meta_review=" ".join(" ".join(kept).split()))


def with_few_posts(thread: Thread, others: int) -> Thread:
    """The rated reviews, and the first `others` of the remaining posts whose parent is kept. -1 keeps all."""
    if others < 0:
        return thread
    kept: set[str | None] = {None}
    for post in thread.posts:
        if post.parent in kept and (post.is_rated_review or others > 0):
            kept.add(post.id)
            others -= not post.is_rated_review
    return replace(thread, posts=tuple(post for post in thread.posts if post.id in kept))


def with_judgements_first(post: Document) -> Document:
    """A review opens with a summary of the paper, so a short input would be cut before anything shows the rating."""
    if not post.is_rated_review:
        return post
    sentences = split_sentences(post.text)[::-1]  # of two alike, the later is more often the reviewer's own view
    sentences.sort(key=lambda s: (not (judgements(s) or verdict_of(s)), -min(len(aspects_of(s)), 2)))
    return replace(post, text=" ".join(sentences))
