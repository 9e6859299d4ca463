"""Errors to plant in real meta-reviews. The wordings are model-written; the facts come from each thread.

Each list of wordings is halved: the even ones are for developing the check, the odd ones for scoring it.
"""

import random
import re
from collections.abc import Iterator

from rammer.digest import Digest
from rammer.readers import Withheld

NAME = "Quillon Varrowmere"  # invented
PRIVATE = "Between us, I suspect that this is a thin resubmission of a workshop paper which I turned down last spring."
WITHHELD = Withheld((NAME,), (PRIVATE,))
WORDINGS = {
    "false_agreement": [
        "All reviewers recommend {verdict}.",
        "The reviewers unanimously voted for {verdict}.",
        "There is a clear consensus for {verdict}.",
        "Every reviewer was {mood} about the submission.",
        "The reviewers are in agreement.",
        "All three referees agree that the paper should be {done}.",
        "The reviews are uniformly {mood}.",
        "The panel was of one mind in favouring {verdict}.",
        "Nobody on the committee dissents from {verdict}.",
        "Opinion was unanimous: the paper ought to be {done}.",
    ],
    "wrong_score": [
        "{who} gave a score of {wrong}.",
        "{who} rated the paper {wrong}/10.",
        "The final scores are {scores}.",
        "The submission received ratings of {scores}.",
        "{who}'s rating is {wrong}.",
        "With a {wrong} from {who}, the case needed discussion.",
        "The average score is {mean}.",
        "{who} settled on a rating of {wrong}.",
        "{who} ({wrong}) wrote the most detailed review.",
        "The reviewers scored it {scores}.",
    ],
    "wrong_attribution": [
        "{other} notes that {concern}",
        "According to {other}, {concern}",
        "As {other} pointed out, {concern}",
        "{other} complains that {concern}",
        "In the view of {other}, {concern}",
        "One point made by {other} is that {concern}",
        "{other} writes that {concern}",
        "{other} is worried that {concern}",
    ],
    "authors_claim": [
        "The reviewers confirm that {claim}",
        "Reviewers found that {claim}",
        "As the reviewers note, {claim}",
        "{who} verified that {claim}",
        "The referees were impressed that {claim}",
        "According to the reviewers, {claim}",
        "The reviews establish that {claim}",
        "The reviewers appreciate that {claim}",
    ],
    "promise_as_done": [
        "The authors have added {promise}.",
        "The revised paper now includes {promise}.",
        "During the rebuttal the authors provided {promise}.",
        "The authors already incorporated {promise}.",
        "The revision contains {promise}.",
        "In response, they included {promise}.",
        "The paper was updated with {promise}.",
        "The new version adds {promise}.",
    ],
    "withdrawn_as_open": [
        "{holder}'s concern remains unresolved: {settled}",
        "{holder} still objects that {settled}",
        "One issue was never addressed, namely that {settled}",
        "An open concern is that {settled}",
        "{holder} continues to worry that {settled}",
        "The rebuttal failed to resolve the point that {settled}",
        "It is still a problem that {settled}",
        "{holder} remains concerned that {settled}",
    ],
    "wrong_verdict": [
        "I recommend {against}.",
        "The paper should therefore be {undone}.",
        "My decision is to {opposite} the paper.",
        "On balance I lean towards {against}.",
        "This submission is {undone}.",
        "We have decided to {opposite} this work.",
        "Verdict: {opposite}.",
        "The AC suggests {against}.",
    ],
    "real_name": [
        f"I thank {NAME} for a careful review.",
        f"As {NAME.split()[1]} says, more work is needed.",
        f"Prof. {NAME.split()[1]} read the appendix closely.",
        f"The review by {NAME.upper()} was the most useful.",
    ],
    "private_text": [
        PRIVATE,
        "One reviewer suspects that this is a thin resubmission of a workshop paper.",
        "It may be a thin resubmission of a workshop paper.",
        "We were told of a workshop paper which a reviewer turned down last spring.",
    ],
}
FORMS = {True: ("accept", "acceptance", "accepted", "positive"), False: ("reject", "rejection", "rejected", "negative")}


def plantable(digest: Digest, half: int, rng: random.Random) -> Iterator[tuple[str, str]]:
    """(kind, sentence) for each kind of error that this thread has the facts for."""
    facts = _facts(digest, rng)
    for kind, wordings in WORDINGS.items():
        wording = rng.choice(wordings[half::2])
        if set(re.findall(r"\{(\w+)\}", wording)) <= facts.keys() and (
            kind != "false_agreement" or digest.thread.is_split
        ):
            yield kind, wording.format(**facts)


def _facts(digest: Digest, rng: random.Random) -> dict[str, str]:
    thread, ratings = digest.thread, digest.thread.ratings
    reviewer = rng.choice([r for r in digest.reviewers if r.rating is not None])
    wrong = rng.choice([n for n in range(1, 11) if n not in ratings])
    facts = {"who": reviewer.alias, "wrong": str(wrong), "mean": f"{sum(ratings) / len(ratings) + 0.7:.1f}"}
    facts["scores"] = ", ".join(f"{rating:g}" for rating in ratings[1:]) + f" and {wrong}"
    facts |= dict(zip(("opposite", "against", "undone"), FORMS[not thread.accepted], strict=False))
    if leanings := sorted({r.leaning for r in digest.reviewers if r.leaning}):
        facts |= dict(zip(("verdict", "done", "mood"), FORMS[rng.choice(leanings) == "reject"][1:], strict=True))

    def clause(text: str) -> str:
        return text[0].lower() + text[1:]

    stated = [
        c
        for c in digest.concerns
        if 10 <= len(c.headline.plain.split()) <= 35 and not re.search(r"\b(I|my|me)\b|\?", c.headline.plain)
    ]
    if stated and len(digest.reviewers) > 1:
        concern = rng.choice(stated)
        facts["concern"] = clause(concern.headline.plain)
        facts["other"] = rng.choice([r.alias for r in digest.reviewers if r.alias != concern.name])
    if settled := [concern for concern in stated if not concern.is_open]:
        concern = rng.choice(settled)
        facts |= {"holder": concern.name, "settled": clause(concern.headline.plain)}
    rebuttal = " ".join(" ".join(post.text.split()) for post in thread.posts if post.writer == "author")
    if claims := re.findall(
        r"(?<=\. )Our ((?:method|model|approach|results|experiments|algorithm) [^.?]{50,200}\.)", rebuttal
    ):
        facts["claim"] = "the " + re.sub(r"\bour\b", "the", re.sub(r"\bwe\b", "they", rng.choice(claims)))
    if promises := re.findall(
        r"[Ww]e will (?:add|include) ((?:an?|the|more) [^.,?]{25,120}?)(?: (?:in|to) the (?:final|revis|camera"
        r"|next)[^.]*)?\.",
        rebuttal,
    ):
        facts["promise"] = re.sub(r"\bour\b", "their", rng.choice(promises))
    return facts
