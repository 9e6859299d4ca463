"""Text copied from an OpenReview forum page, in today's layout and that of API v1 venues.

Copying joins a note's details into one line:
    Official Reviewby Reviewer x7Kp03 Nov 2024, 02:54 (modified: 26 Nov 2024, 04:05)EveryoneRevisions
    24 Oct 2019 (modified: 05 Nov 2019)ICLR 2020 Conference Paper12 Official ReviewReaders: Everyone
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rammer.readers.dates import DAY_AND_TIME, parse_date
from rammer.readers.fields import CONFIDENCE, CONFIDENTIAL, RATING, field_key
from rammer.readers.forum import Forum, review_content, signature_of, split_at
from rammer.readers.reading import NESTING_GUESSED, Audience

MODIFIED = r"(?: ?\(modified: [^)\n]{1,40}\))?"
DETAILS = re.compile(
    r"^[ \t]*(?:(?P<kind>[A-Z][A-Za-z-]{1,30}?(?: [A-Z][A-Za-z-]{0,30}?){0,7}) ?by (?P<by>[^\n]{1,200}?) ?"
    rf"(?P<date>{DAY_AND_TIME}){MODIFIED}(?P<readers> ?(?:Everyone|[A-Z][^\n.]{{0,400}}))(?:\[?Revisions[^\n]*)?"
    rf"|(?P<old_date>{DAY_AND_TIME}){MODIFIED}\n?(?P<old_kind>[^\n]{{1,120}}?)Readers:(?P<old_readers>[^\n]*))[ \t]*$",
    re.M,
)
FURNITURE = re.compile(
    r"\s*(Add(: ?| Public Comment)([A-Z][\w -]{0,120})?"
    r"|[\u2212\uff1d\u2261]+|\[[\u2013+-]\]|Copy URL of note \S+|\[\]\(http\S+\)"
    r"|View \d+ more repl\w+.*|(#+ ?)?Replying to (?P<to>.+))?\s*"
)
FIELD = re.compile(r"^\**(?P<name>[A-Z][\w,'/&()-]*(?: [A-Z(&][\w,'/&()-]*){0,11}):\**[ \t]*", re.M)
FOOTER = re.compile(r"^[^\w\n]*About OpenReview\b.*", re.M | re.S)
ROLE = re.compile(
    r"(Senior )?Area Chair|Program Chairs?|Action Editor|Ethics Reviewer|Authors|(Anon)?Reviewer ?\w{1,4}\b"
)


@dataclass
class _Post:
    id: str
    title: str
    created: int


def detect(text: str) -> bool:
    return any(re.search("review|comment", m["kind"] or m["old_kind"], re.I) for m in DETAILS.finditer(text))


def forums(text: str) -> Iterator[Forum]:
    above, blocks = split_at(DETAILS, FOOTER.sub("", text))
    texts = [above] + [body for _, body in blocks]
    heads = []
    for index, (match, _) in enumerate(blocks):  # a note's title ends the text of the note before it
        texts[index], *head = _take_head(texts[index], signed=bool(match["old_kind"]))
        heads.append(head)

    forum = Forum(notices=[NESTING_GUESSED])
    _read_paper(forum, texts[0])
    thread: list[_Post] = []  # the latest top-level post, and the replies under it
    for (match, _), (title, signer, replying_to), body in zip(blocks, heads, texts[1:], strict=True):
        kind = field_key(match["kind"] or re.split(r"Paper ?\d+|[Cc]onference", match["old_kind"])[-1])
        forum.venue = forum.venue or match["old_kind"] or ""
        body = _take_head(body, titled=False)[0]
        if "submission" in kind and "withdraw" not in kind:
            _read_paper(forum, f"{title}\n{body}")
            continue
        by = match["by"] or signer
        role = ROLE.search(by)
        signature = role[0].replace(" ", "_") if role else signature_of(by)
        is_outcome = bool(re.search("meta|decision", kind))
        created = parse_date(match["date"] or match["old_date"], latest=is_outcome) or 0
        is_reply = bool(thread) and not is_outcome and not kind.endswith("review") and created >= thread[0].created
        answered = [post for post in thread if replying_to and post.title.startswith(replying_to.rstrip(".\u2026"))]
        content = _content(body, is_outcome) | {"title": "" if " by " in title else title}
        parent = (answered or thread[:1])[-1].id if is_reply else None
        audience = _audience(match["readers"] or match["old_readers"] or "")
        post = _Post(forum.add(kind, signature, content, parent, created, audience), title, created)
        thread = [*thread, post] if is_reply else [] if is_outcome else [post]
    yield forum


def _take_head(text: str, signed: bool = False, titled: bool = True) -> tuple[str, str, str, str]:
    """Take buttons, then signature and title, off the end. Returns the rest, title, signer and "Replying to"."""
    lines, replying_to = text.split("\n"), ""

    def skip_furniture() -> None:
        nonlocal replying_to
        while lines and (match := FURNITURE.fullmatch(lines[-1][:300])):
            replying_to = replying_to or match["to"] or ""
            lines.pop()

    def take() -> str:
        skip_furniture()
        return lines.pop().strip("#* \t") if lines else ""

    signer = take() if signed else ""
    title = signer if signed and " by " in signer else take() if titled else ""
    skip_furniture()
    return "\n".join(lines), title, signer, replying_to.strip()


def _read_paper(forum: Forum, text: str) -> None:
    start, fields = split_at(FIELD, text)
    lines = [line.strip("#* \t") for line in start.split("\n") if line.strip()]
    button = next((i for i, line in enumerate(lines) if "Download PDF" in line), None)
    abstract = next((body.strip() for match, body in fields if match["name"] == "Abstract"), "")
    if lines and (abstract or button is not None):
        forum.title = (
            lines[0] if button is None else lines[button].split("Download PDF")[0] or lines[max(button - 1, 0)]
        )
    if venue := re.search(
        r"(?:Submitted to |^)([A-Z]\w+ 20\d\d) ?(?:Conference|Poster|Oral|Spotlight|Everyone|Readers|$)",
        text,
        re.M | re.I,
    ):
        forum.venue = venue[1]
    forum.abstract = abstract or forum.abstract
    if text.strip() and not abstract:
        forum.left_out["text before the first review"] = 1


def _content(body: str, is_outcome: bool) -> dict[str, str]:
    """Only scores, verdicts and confidential remarks are taken out: any line of a review can look like a field."""
    start, fields = split_at(FIELD, body)
    if is_outcome:
        return {"comment": start} | _outcome_fields(fields)
    sections = [("", start)]
    for match, text in fields:
        key = field_key(match["name"])
        is_score = RATING.fullmatch(key) or CONFIDENCE.fullmatch(key)
        if is_score:
            score, _, rest = text.strip().partition("\n")
            sections += [(match["name"], score), ("", rest)]
        elif text.strip() or CONFIDENTIAL.search(key):
            sections.append((match["name"], text))
        else:
            sections.append(("", match[0]))
    return review_content(sections, sure=False)


def _outcome_fields(fields: list[tuple[re.Match[str], str]]) -> dict[str, str]:
    content: dict[str, str] = {}
    key = ""
    for match, text in fields:
        name = field_key(match["name"])
        if not key or re.match("decision|recommendation|comment|meta|confiden|justification_for|additional_comm", name):
            key = name
            content[key] = f"{content.get(key, '')}\n{text}"
        else:
            content[key] += match[0] + text
    return {key: text.strip() for key, text in content.items()}


def _audience(readers: str) -> Audience:
    readers = re.sub(r"(Show )?Revisions.*", "", readers).strip()
    if not readers or "Everyone" in readers:
        return Audience.PUBLIC
    return Audience.AUTHORS if "Authors" in readers else Audience.COMMITTEE
