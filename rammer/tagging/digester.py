"""From a thread to its digest: a tagger finds the points, and the rest is the same for every tagger."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rammer.digest.digest import Digest, Passage
from rammer.digest.point import with_unique_ids
from rammer.tagging.rules.answers import DONE, PROMISED
from rammer.tagging.rules.disagreements import find_views
from rammer.tagging.rules.reviewers import describe
from rammer.tagging.rules.rule_tagger import RuleTagger
from rammer.tagging.tagger import Tagger
from rammer.tagging.voices import Discussion, is_copied
from rammer.thread.record import as_thread
from rammer.thread.thread import Thread
from rammer.thread.words import ngrams


class Digester:
    """Args:
    use_model: False means rules alone: nothing learnt is used, and nothing is downloaded.
    tagger: Your own: a `Tagger`, or the folder or Hub id of one that you trained.
    """

    def __init__(self, use_model: bool = True, tagger: Tagger | str | Path | None = None) -> None:
        if tagger is not None and not isinstance(tagger, str | Path):
            self.tagger = tagger
        elif use_model:
            self.tagger = _learned(tagger)
        elif tagger is None:
            self.tagger = RuleTagger()
        else:
            raise ValueError("a trained tagger is a model, so it does not go with use_model=False")

    def digest(self, thread: Thread | Mapping[str, Any]) -> Digest:
        discussion = Discussion(as_thread(thread))
        found = self.tagger.tag(discussion)
        points = with_unique_ids([*found.points, *found.minor])
        reviewers = (describe(voice, discussion) for voice in discussion.voices.values())
        warnings = list(found.warnings)
        if unsigned := len(discussion.unsigned):
            warnings.append(f"{unsigned} official replies are unsigned, so they count as nobody's follow-up")
        return Digest(
            thread=discussion.thread,
            reviewers=sorted(reviewers, key=lambda reviewer: (len(reviewer.alias), reviewer.alias)),
            points=points[: len(found.points)],
            minor=points[len(found.points) :],
            about=list(found.about),
            warnings=warnings,
            tagger=found.tagger or self.tagger.name,
            views=find_views(discussion) if found.views is None else found.views,
            passages=list(_passages(discussion)),
            changes=list(found.changes),
        )


def _learned(checkpoint: str | Path | None) -> Tagger:
    from rammer.tagging.learned.tagger import LearnedTagger  # imports torch

    return LearnedTagger(checkpoint)


def _passages(discussion: Discussion) -> Iterator[Passage]:
    reviewed = set().union(*(ngrams(voice.review.text, 4) for voice in discussion.voices.values()))
    for post in discussion.posts.values():
        for sentence in discussion.sentences[post.id]:
            role = ""
            if post.writer == "author":
                text = sentence.text
                if not post.is_abstract and is_copied(text, reviewed, 4):
                    role = "quoted"
                else:
                    role = "done" if DONE.search(text) else "promised" if PROMISED.search(text) else ""
            yield Passage(post.id, sentence.quote.start, sentence.quote.end, role)
