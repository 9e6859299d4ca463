"""From the network's probabilities to points."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from rammer.digest.point import AFTER_STATES, ASPECTS, DECIDING, MINOR, SUBSTANTIVE, Point, point_id
from rammer.tagging.learned.answers import answer_to, last_word
from rammer.tagging.learned.grouping import Group, cluster, in_order, weigh
from rammer.tagging.learned.modeling import Judged
from rammer.tagging.learned.picking import Pick, Picker
from rammer.tagging.learned.sheet import Row, quote_of
from rammer.tagging.tagger import Tagging

# Taken from the logit of a link within one review. Two wrongly merged remarks would get each other's answers.
ONE_REVIEWER = 1.1


def assemble(
    rows: Sequence[Row], logits: dict[str, Tensor], judged: Judged | None, thresholds: Mapping[str, float]
) -> Tagging:
    if judged is None:
        return Tagging([], about=Picker(rows, logits, thresholds).opening())
    assembler = Assembler(rows, logits, judged, thresholds)
    warnings = []
    if count := int(judged.mentions.left_out):
        warnings.append(f"the thread is very long: its {count:,} least likely remarks were not made into points")
    picker = assembler.picker
    return Tagging(assembler.points(), assembler.minor(), picker.opening(), warnings, changes=picker.changes())


class Assembler:
    def __init__(
        self, rows: Sequence[Row], logits: dict[str, Tensor], judged: Judged, thresholds: Mapping[str, float]
    ) -> None:
        self.rows, self.logits, self.judged, self.thresholds = rows, logits, judged, thresholds
        self.picker = Picker(rows, logits, thresholds)
        self.weight = judged.weight.softmax(dim=1)
        self.heads: list[int] = judged.mentions.head.tolist()
        self.praises: list[bool] = judged.mentions.praises.tolist()
        self.names = [rows[head].post.name for head in self.heads]
        self.voice = torch.tensor([self.names.index(name) for name in self.names])
        self.same = (judged.same - ONE_REVIEWER * (self.voice[:, None] == self.voice)).sigmoid()
        self.objection = self._lowest_scorers_objection()
        self.real = [
            mention == self.objection or 1 - minor >= thresholds["substantive"]
            for mention, minor in enumerate(self.weight[:, 0].tolist())
        ]

    def points(self) -> list[Point]:
        concerns, strengths = (in_order(self._groups(praises), self.objection) for praises in (False, True))
        opposed = self._opposed(concerns)
        points = [self._point(group, opposed.get(place, {})) for place, group in enumerate(concerns)]
        for group in strengths:
            critics = {
                concerns[place].members[0]: probability
                for place, praise in opposed.items()
                for mention, probability in praise.items()
                if mention in group.members
            }
            points.append(self._point(group, critics))
        return points

    def minor(self) -> list[Point]:
        sure = self.judged.mentions.sure.any(dim=1).tolist()
        slight = [m for m, real in enumerate(self.real) if sure[m] and not real and not self.praises[m]]
        return [self._point(weigh([mention], self.weight, self.same, self.voice), {}) for mention in slight]

    def _lowest_scorers_objection(self) -> int | None:
        rated = [(self.rows[head].post.rating, mention) for mention, head in enumerate(self.heads)]
        faults = [(r, -float(self.weight[m, 2]), m) for r, m in rated if r is not None and not self.praises[m]]
        return min(faults)[2] if faults else None

    def _groups(self, praises: bool) -> list[Group]:
        mentions = [mention for mention, real in enumerate(self.real) if real and self.praises[mention] == praises]
        clusters = cluster(self.same, mentions, self.thresholds["joined"])
        return [weigh(members, self.weight, self.same, self.voice) for members in clusters]

    def _opposed(self, concerns: Sequence[Group]) -> dict[int, dict[int, float]]:
        """For the place of a concern, the praising mentions that say the opposite, with their probabilities."""
        against, opposed = self.judged.against.sigmoid(), {}
        for place, group in enumerate(concerns):
            outside = ~torch.isin(self.voice, self.voice[group.members])
            probabilities = (outside * against[group.members].amax(dim=0) * group.substantive**2).tolist()
            if praise := {m: p for m, p in enumerate(probabilities) if p >= self.thresholds["against"]}:
                opposed[place] = praise
        return opposed

    def _point(self, group: Group, against: Mapping[int, float]) -> Point:
        members, thresholds, rows = group.members, self.thresholds, self.rows
        kind = "strength" if self.praises[members[0]] else "concern"
        speaker, pick = self._picked(members, kind)
        members = [speaker, *(mention for mention in members if mention != speaker)]
        aspects = self.judged.aspect[members].softmax(dim=1).mean(dim=0)
        raised = [quote_of([rows[row]]) for mention in members for row in self._sentences(mention)]
        answer = answer_to(members, self.judged.reply, self.picker, thresholds)
        own = ([m for m in members if self.names[m] == name] for name in dict.fromkeys(q.name for q in raised))
        said = [found for mentions in own if (found := last_word(mentions, self.judged.after, rows, thresholds))]
        said.sort(key=lambda found: -AFTER_STATES.index(found[0].state))
        sureness = {
            "joined": min(group.joined, self._agreement(speaker, members)),
            "reply": answer.probability,
            "after": said[0][1] if said else 1,
            "against": max(against.values(), default=1),
            "aspect": float(aspects.max()),
            "reply_state": answer.state,
        }
        doubtful = [link for link, probability in sureness.items() if probability < thresholds["sure"]]
        clearness = {"picked": pick.clear, "reply_picked": answer.clear}
        doubtful += [name for name, probability in clearness.items() if probability < thresholds[name]]
        weight = DECIDING if group.deciding >= thresholds["deciding"] else SUBSTANTIVE
        return Point(
            id=point_id(kind, raised[0]),
            kind=kind,
            aspect=ASPECTS[int(aspects.argmax())],
            weight=weight if self.real[speaker] else MINOR,
            raised=raised,
            reply=answer.passages,
            reply_state=answer.passages[0].state if answer.passages else "",
            after=[follow_up for follow_up, _ in said],
            after_state=said[0][0].state if said else "",
            against=[quote_of([rows[self.heads[m]]]) for m in sorted(against, key=lambda m: -against[m])],
            picked=pick.quotes,
            reply_picked=answer.picked,
            confidence=round(group.substantive if self.real[speaker] else 1 - group.substantive, 3),
            doubtful=doubtful,
            worth=pick.worth,
            spares=self.picker.spares(map(self._sentences, members[1:])),
        )

    def _agreement(self, speaker: int, members: Sequence[int]) -> float:
        """How sure it is that every other reviewer of a point says what the mention `speaker` says."""
        others = {self.names[mention] for mention in members} - {self.names[speaker]}
        links = ([float(self.same[speaker, m]) for m in members if self.names[m] == name] for name in others)
        return min(map(max, links), default=1.0)

    def _sentences(self, mention: int) -> list[int]:
        """The most telling first, then the others in their order."""
        mentions = self.judged.mentions
        return list(dict.fromkeys([self.heads[mention], *mentions.rows[mention, mentions.sure[mention]].tolist()]))

    def _picked(self, members: Sequence[int], kind: str) -> tuple[int, Pick]:
        """The best sentences of any of the mentions, and that mention. A central one has the advantage."""
        belongs, owners, fit = self.logits[kind].sigmoid().tolist(), {}, {}
        for place, mention in enumerate(members):
            for row in self.judged.mentions.rows[mention].tolist():
                owners[row], fit[row] = mention, self.picker.picked[row] * belongs[row] / (1 + place / 3)
        pick = self.picker.best(fit)
        return owners[pick.row], pick
