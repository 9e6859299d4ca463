"""What the judge learns from: true, contradicted, misattributed and invented claims about labelled threads."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from rammer.checking.judge import Label
from rammer.checking.support import subject_of
from rammer.composing.wording import TOPICS
from rammer.tagging.structure import read_post
from rammer.thread.quote import Quote
from rammer.thread.record import from_record
from rammer.thread.similarity import Similarity
from rammer.training.check.templates import Filler, Template, lines_of, read_templates

Record = Mapping[str, Any]
WRITTEN_SHARE = 0.5
PROMISE = re.compile(
    r"The authors (?:promise to|will|plan to) (add|include|provide|report|clarify|fix|revise|discuss) "
)


class Pair(NamedTuple):
    source: str
    passages: list[str]
    claim: str
    label: Label


def draw_pairs(records: Sequence[Record], count: int, rng: random.Random) -> list[Pair]:
    """Written claims are used again with other passages. The rest come from one thread after another."""
    written, frames = defaultdict(list), Frames(rng)
    for (paper_id,), line in lines_of("claims.txt"):
        written[paper_id].append(line)
    threads = [Labelled(record, frames) for record in rng.sample(records, len(records))]
    pairs: list[Pair] = []
    while len(pairs) < WRITTEN_SHARE * count and any(thread.id in written for thread in threads):
        pairs += [pair for thread in threads for line in written.get(thread.id, ()) for pair in thread.written(line)]
    pairs = rng.sample(pairs, min(len(pairs), int(WRITTEN_SHARE * count)))
    specific = [line for lines in written.values() for line in lines if " ~ " in line]
    specific += [line for line in specific if line.split()[0].endswith("a")] * 2
    for thread in threads:
        if len(pairs) < count:
            pairs += [thread.invented(line) for line in rng.sample(specific, 1) if thread.id not in written]
            pairs += [*thread.of_points(), *thread.of_aspects(), *thread.of_answers(), *thread.of_endings()]
    return [pair for pair in pairs if pair.passages][:count]


class Frames:
    def __init__(self, rng: random.Random) -> None:
        self.rng, self.filler = rng, Filler(rng)
        self.templates: defaultdict[tuple[str, ...], list[Template]] = defaultdict(list)
        for template in read_templates("frames.txt"):
            self.templates[template.labels] += [template] * template.weight

    def __call__(self, *labels: str, **given: str) -> str:
        return self.filler.fill(self.rng.choice(self.templates[labels]).text, **given)

    def around(self, frame: str, claim: str) -> str:
        return f"{claim}." if claim[0].isupper() else self(frame, claim=claim)


class Labelled:
    """One thread. A claim gets the passages that its labels name, among others that share its words."""

    def __init__(self, record: Record, frames: Frames) -> None:
        self.record, self.id, self.points = record, record["paper_id"], record["points"]
        self.frames, self.rng = frames, frames.rng

    @cached_property
    def pools(self) -> dict[str, list[Quote]]:
        """Sentences by writer: "paper", "authors" or a reviewer's alias."""
        pools: dict[str, list[Quote]] = defaultdict(list)
        for post in from_record(self.record).documents:
            writer = "paper" if post.is_abstract else "authors" if post.writer == "author" else post.name
            pools[writer] += [sentence.quote for sentence in read_post(post) if post.writer != "public"]
        return pools

    @cached_property
    def quotes(self) -> list[Quote]:
        return [quote for pool in self.pools.values() for quote in pool]

    @cached_property
    def similarity(self) -> Similarity:
        return Similarity((quote.quote for quote in self.quotes), None)

    @cached_property
    def reviewers(self) -> list[str]:
        return [name for name, pool in self.pools.items() if pool and name not in ("paper", "authors")]

    def at(self, spans: Sequence[Record]) -> list[Quote]:
        places = [Quote(span["review_id"], "", span["start"], span["end"], "") for span in spans]
        return [quote for place in places for quote in self.quotes if quote.overlaps(place)]

    def pair(self, source: str, writers: Sequence[str], gold: list[Quote], claim: str, label: Label) -> Pair:
        def closest(quotes: list[Quote]) -> list[Quote]:
            scores = self.similarity([subject_of(claim)], [quote.quote for quote in quotes])[0]
            return [quotes[index] for index in (-scores).argsort(kind="stable")]

        chosen = list(dict.fromkeys([*closest(gold)[: 1 + len(claim.split()) // 14], *gold[:1]]))
        rest = closest([quote for name in writers for quote in self.pools[name] if quote not in chosen])
        chosen += rest[: max(self.rng.choice((1, 2, 2, 3, 4)) - len(chosen), 0)]
        return Pair(source, [quote.plain for quote in self.rng.sample(chosen, len(chosen))], claim, label)

    def bystander(self, point: Record) -> list[str]:
        """A reviewer who said nothing of this kind, if there is one."""
        alike = [other for other in self.points if other["aspect"] == point["aspect"]]
        involved = {quote.name for other in alike for quote in self.at([*other["raised"], *other["against"]])}
        others = [name for name in self.reviewers if name not in involved]
        return self.rng.sample(others, min(len(others), 1))

    def written(self, line: str) -> Iterator[Pair]:
        key, text = line.split(" ", 1)
        source = key if key.isalpha() else "authors" if key.endswith("a") else "reviews"
        frame = "answer" if source == "authors" else "predicate"
        claims = re.split(" [/~] ", text)
        claims = [f"{claim}." if source == "paper" else self.frames.around(frame, claim) for claim in claims]
        if key in ("reviews", "authors"):
            yield self.pair(source, self.reviewers if key == "reviews" else [key], [], claims[0], "unsupported")
            return
        true, false = claims
        if key == "paper":  # both get the same passages, which the two claims choose together
            both = self.pair(source, [key], self.pools[key], f"{true} {false} {self.record['about']}", "supported")
            yield from (both._replace(claim=true), both._replace(claim=false, label="contradicted"))
            return
        point = self.points[int(key.removesuffix("a"))]
        gold = self.at(point["reply" if source == "authors" else "raised"])
        writers = [source] if source == "authors" else list(dict.fromkeys(quote.name for quote in gold))
        yield (supported := self.pair(source, writers, gold, true, "supported"))
        if " / " in text:
            yield supported._replace(claim=false, label="contradicted")
        else:
            yield self.pair(source, writers, [], false, "unsupported")
        if source == "reviews" and self.rng.random() < 0.6:
            yield self.pair(source, self.bystander(point), [], self.rng.choice((true, true, false)), "unsupported")

    def invented(self, line: str) -> Pair:
        """From a line that was written for another thread."""
        key, text = line.split(" ", 1)
        claim = text.split(" ~ ")[1]
        if key.endswith("a"):
            return self.pair("authors", ["authors"], [], self.frames.around("answer", claim), "unsupported")
        return self.pair("reviews", self.reviewers, [], self.frames.around("predicate", claim), "unsupported")

    def of_points(self) -> Iterator[Pair]:
        for point in self.rng.sample(self.points, min(len(self.points), 1)):
            claim = self.frames(point["kind"], claim=point["text"][0].lower() + point["text"][1:])
            gold = self.at(point["raised"])
            yield self.pair("reviews", [quote.name for quote in gold[:1]], gold, claim, "supported")
            if self.rng.random() < 0.6:
                yield self.pair("reviews", self.bystander(point), [], claim, "unsupported")
        if self.record["about"] and self.rng.random() < 0.3:
            yield self.pair("paper", ["paper"], self.pools["paper"], self.record["about"], "supported")

    def of_aspects(self) -> Iterator[Pair]:
        """Broad claims, such as "found the paper well written". The opposite is false if they said nothing like it."""
        known = [point for point in self.points if (point["kind"], point["aspect"]) in self.frames.templates]
        plain = [point for point in known if point["kind"] == "strength" or point["aspect"] in ("novelty", "results")]
        for point in [self.rng.choice(options) for options in (plain, known) if options][: self.rng.choice((1, 2))]:
            if not (gold := self.at(point["raised"])[:1]):
                continue
            other, name = "concern" if point["kind"] == "strength" else "strength", gold[0].name
            true = self.pair("reviews", [name], gold, self.frames(point["kind"], point["aspect"]), "supported")
            yield true
            opposite = [p for p in self.points if (p["kind"], p["aspect"]) == (other, point["aspect"])]
            if point in plain and all(quote.name != name for p in opposite for quote in self.at(p["raised"])):
                yield true._replace(claim=self.frames(other, point["aspect"]), label="contradicted")

    def of_answers(self) -> Iterator[Pair]:
        answered = [point for point in self.points if point.get("reply_text")]
        promises = [p for p in answered if p["reply_state"] == "promised" and PROMISE.match(p["reply_text"])]
        for point in (promises or self.rng.sample(answered, len(answered)))[:1]:
            true = self.pair("authors", ["authors"], self.at(point["reply"]), point["reply_text"], "supported")
            yield true
            if promises and " and " not in true.claim:
                past = PROMISE.sub(lambda m: f"The authors {re.sub('e$', '', m[1]).replace('fy', 'fi')}ed ", true.claim)
                past = re.sub(r" (in|to|for) (the|a) (final|camera|next|future|later)\b.*", ".", past)
                yield true._replace(claim=past, label="contradicted")

    def of_endings(self) -> Iterator[Pair]:
        ended = [point for point in self.points if point.get("after_state") in ("satisfied", "objects")]
        for point in self.rng.sample(ended, min(len(ended), 1)):
            gold, state = self.at(point["after"]), point["after_state"]
            if len({quote.name for quote in gold}) == 1:
                near = [
                    q for q in self.quotes if q.review_id == gold[0].review_id and 0 < q.start - gold[0].start < 250
                ]
                texts = [quote.plain for quote in dict.fromkeys([*gold[:2], *near[:1]])]
                for said in ("satisfied", "objects"):
                    claim = self.frames(said, topic=TOPICS.get(point["aspect"], "this point"))
                    label: Label = "supported" if said == state else "contradicted"
                    yield Pair("follow-ups", texts, claim, label)
