"""Whether an edit says only what its source says. The two are aligned word by word."""

import re
from collections import Counter
from difflib import SequenceMatcher
from itertools import pairwise

from rammer.composing.excerpt import bare, leans_on_context, objects
from rammer.thread.sentences import split_sentences
from rammer.thread.words import STOP, stem

TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[.,;:?!()]")
SPELT_OUT = {
    "cannot": "can not",
    "can't": "can not",
    "won't": "will not",
    "n't": " not",
    "'ll": " will",
    "'d": " would",
}
SPELT_OUT |= {"would like": "", "could not": "can not", "unclear whether": "unclear"}  # no request, hedge or condition
SPELT_OUT |= {"please note": "note", "please also note": "note"}
# What a change of voice brings in.
VOICE = frozenset(map(stem, ("say", "says", "unclear", "convincing", "whether", "theirs", "themselves")))
IMPERSONAL = frozenset(map(stem, ("seem", "seems", "hard", "good")))  # "I don't see" to "there does not seem to be"
# What the labelled edits mostly delete: the words with which a writer leads up to a point.
LEAD_IN_WORDS = """
    main major biggest concern concerns concerned issue weakness weaknesses problem point aspect thing reason question
    comment first second third finally overall example instance particular specifically fact hand find found feel felt
    understand sure know want like wonder wondering curious opinion view mentioned said pointed note noted suggested
    suggestion following response unfortunately importantly additionally addition moreover furthermore honestly
    personally convinced clear see clarify explain emphasize short consequence
"""
LEAD_INS = frozenset(map(stem, LEAD_IN_WORDS.split()))
QUALIFIERS = frozenset(("if", "unless", "except", "sure", "suspicious"))
# What an edit may cut whole: brackets, the numbers of a list, and an opening clause that only grants or contrasts.
ASIDE = re.compile(r"(?i)\([^()]*\)|\[[^\[\]]*\]|\b\d\)|^(?:although|though|while|unlike|to this end)\b[^,]*,")
REPORTS = frozenset(("claim", "claims", "claimed", "argue", "argues", "suggests", "assume", "assumes", "states"))
ADDRESSES = frozenset(("author", "authors", "they", "their", "you", "your", "please"))
FIRST_PERSON = re.compile(r"(?<![\w$\\{(-])(?:I(?=[ '][a-z])|[Ww]e|[Mm]y|me|[Oo]ur|us|[Yy]our?)(?![\w$}-])")
OWN_STANCE = re.compile(r"\bI (?:[\w']+ ){0,3}((?:dis)?agree|unable)\b")
OWN_WORK = re.compile(
    r"(?i)(?:^\W*|, |\b(?:and|here|then) )(?:we|I|our|it|they)\b"
    r"|\b(?:th(?:is|e)|our) (?:paper|work|study|submission|manuscript|authors?)\b"
)
QUOTATION = re.compile(r"\u201c[^\u201d]*\u201d|\"[^\"]*\"")
FORMULA = re.compile(r"\$[^$]+\$")
COMMAND = re.compile(r"(?<!\S)[^\s\\]*\\\S*")  # a word with LaTeX in it
REQUEST = re.compile(r"(?i)\b(?:can|could|would) (?:you|the authors?|it be possible)\b")
EXPLAIN = re.compile(r"(?i)\b(?:explain|clarify) (?:why|how|what|whether|if)\b")
SPARE = 1  # content words that an edit may lose besides its lead-in, as when it mends grammar
SPLICE = 3  # content words; a longer cut from within a clause often breaks it
# Words that change what the rest of their clause claims. Within a group, one may stand for another.
MARKERS = {
    "a negation": {"not", "no", "never", "none", "nor", "neither", "nothing", "without", "hardly", "unclear"}
    | {"lack", "lacks", "lacking", "unable", "fail", "fails", "unsure", "doubt", "unconvinced"}
    | {"wonder", "wondering", "wonders"},
    "a hedge": {"may", "might", "could", "seem", "seems", "seemed", "appear", "appears", "perhaps", "maybe"}
    | {"possibly", "probably", "likely", "potentially", "somewhat", "suspect", "guess", "partly", "partially"}
    | {"worry", "worried", "afraid"},
    "a limit": {"only", "merely", "just"},
    "a condition": {"if", "unless", "whether"},
    "a promise or request": {"will", "plan", "intend", "shall", "would", "should", "hope"}
    | {"suggest", "recommend", "encourage", "please", "kindly"},
}
CLAUSE_ENDS = frozenset((*".,;:?!()", "but", "because", "although", "while", "whereas", "which", "since"))
DANGLING = frozenset(("the", "an", "and", "or", "but", "as", "than", "because", "following", "follows"))


def fault(source: str, edit: str, kind: str = "concern") -> str:
    """Why the edit may not stand for its source, or "" if it may. `kind` is the excerpt's."""
    theirs, ours = _tokens(source), _tokens(edit)
    if len(edit.split()) < 4 or edit.rstrip("\"')\u201d")[-1:] not in (".", "?", "!") or ours[-2] in DANGLING:
        return "it is unfinished"
    if edit.count("(") != edit.count(")") or edit.count("$") % 2:
        return "it cuts a bracket or a formula"
    if any(formula.strip("$.,;") not in source for formula in FORMULA.findall(edit)) or _cuts_a_command(source, edit):
        return "it changes a formula"
    voice = VOICE | IMPERSONAL if "i" in theirs else VOICE
    known = {_root(word) for word in theirs}
    if new := [word for word in ours if _is_content(word) and _root(word) not in known | voice]:
        return f"it adds \u201c{new[0]}\u201d"
    if FIRST_PERSON.search(QUOTATION.sub("", edit)):
        return "it keeps the writer's voice"
    if ours.count("authors") > sum(word in ADDRESSES for word in theirs) + (kind in ("about", "reply")) * ours.count(
        "."
    ):
        return "it puts the writer's words in the authors' mouths"
    if (stance := OWN_STANCE.search(source)) and stance[1] in ours:
        return "it gives the writer's stance to something else"
    if "reviewers" in ours and "reviewers" not in theirs:
        return "it speaks for other reviewers"
    if kind == "concern" and REPORTS.intersection(theirs) and "i" not in theirs and not REPORTS.intersection(ours):
        return "it gives the paper's claim to the reviewer"
    if kind == "about" and ours[:2] == ["the", "paper"] and not OWN_WORK.search(source):
        return "it credits the paper with what others did"
    if ours[0] in ("if", "whether") and theirs[0] != ours[0] and "," not in ours:
        return "it is unfinished"
    if leans_on_context(edit) and not leans_on_context(source):
        return "it leans on missing context"

    matcher = SequenceMatcher(None, [_root(word) for word in theirs], [_root(word) for word in ours], autojunk=False)
    pairs = [(a + n, b + n) for a, b, size in matcher.get_matching_blocks() for n in range(size)]
    kept, copied = {a for a, _ in pairs if _is_content(theirs[a])}, {b for _, b in pairs}
    moved = [word for b, word in enumerate(ours) if b not in copied and _is_content(word) and _root(word) not in voice]
    repeated = Counter(map(_root, ours)) - Counter(map(_root, theirs))
    if len(moved) > 1 or any(word[0].isdigit() or _root(word) in repeated for word in moved):
        return "it moves or repeats words"
    if any(_is_splice(theirs, ours, one, other) for one, other in pairwise(pairs)):
        return "it cuts words out of a clause"
    swaps = [(theirs[a:b], ours[c:d]) for tag, a, b, c, d in matcher.get_opcodes() if tag == "replace"]
    if any(_changes_person(old, new, kind) for old, new in swaps):
        return "it puts the writer's words in the authors' mouths"
    if kind == "concern" and any(old in (["it"], ["this"]) and "paper" in new for old, new in swaps):
        return "it guesses what a pronoun stands for"
    if REQUEST.search(source) and "unclear" in ours and "unclear" not in theirs and not EXPLAIN.search(source):
        return "it turns a request into a doubt"
    if kind in ("concern", "reply") and _stops_at_the_turn(theirs, kept):
        return "it keeps what is granted, and loses the objection"
    if found := _changed_claim(theirs, ours, kept):
        return found
    if kind == "concern" and any(map(objects, split_sentences(source))) and not objects(edit):
        return "it loses the objection"
    return ""


def omission(source: str, edit: str) -> str:
    """Why the edit says less than its source, or "" if it leaves out only lead-ins and asides.

    A cut clause may hold the scope, the subject or the objection itself, and no word need show it.
    """
    ours = _tokens(edit)
    for word in sorted(set(_tokens(source)) & QUALIFIERS):
        if not set(ours) & (QUALIFIERS | {"unclear", "whether", "clear", "convincing"}):
            return f"it leaves out \u201c{word}\u201d"
    theirs = _tokens(bare(source))
    turns = [at for at, word in enumerate(theirs) if word in ("but", "however") and at and theirs[at - 1] != "."]
    if turns and not {"but", "however"} & set(ours) and ours.count(".") <= theirs.count("."):
        return f"it leaves out \u201c{theirs[turns[0]]}\u201d"
    kept = {_root(word) for word in ours} | LEAD_INS
    lost = [word for word in _tokens(ASIDE.sub(" ", bare(source))) if _is_content(word) and _root(word) not in kept]
    return f"it leaves out \u201c{' '.join(lost[:4])}\u201d" if len(lost) > SPARE else ""


def _changed_claim(theirs: list[str], ours: list[str], kept: set[int]) -> str:
    """A marker may go only with the clause that it governs."""
    asks = any(word == "?" and kept & _question_before(theirs, at) for at, word in enumerate(theirs))
    is_request = "should" in ours and bool(REQUEST.search(" ".join(theirs)))
    if asks and not (is_request or {"?", "unclear", "whether"} & set(ours)):
        return "it turns a question into a statement"
    for name, markers in MARKERS.items():
        places = [at for at, word in enumerate(theirs) if word in markers]
        needed = sum(bool(kept & _clause_after(theirs, at)) for at in places)
        given = sum(word in markers for word in ours)
        if given < needed and not (asks and name != "a negation"):
            return f"it loses {name}"
        if given > len(places) + asks + (name == "a hedge" and "i" in theirs):  # it stands for "I think"
            return f"it adds {name}"
    return ""


def _changes_person(old: list[str], new: list[str], kind: str) -> bool:
    """A reply's "you" and a review's "I" are the reviewer, who must not become the authors or the paper."""
    reviewer = {"you", "your", "reviewer"} if kind == "reply" else {"i", "my", "me"}
    others = {"they", "their", "its", "authors", "paper"}
    is_subject = len(old) == 1 or (len(old) <= 3 and old[0] == "i" and new[-1] != "authors")
    return kind != "about" and is_subject and old[0] in reviewer and bool(others.intersection(new))


def _cuts_a_command(source: str, edit: str) -> bool:
    theirs, ours = ({word.strip("$.,;:()") for word in COMMAND.findall(text)} for text in (source, edit))
    return not ours <= theirs


def _is_splice(theirs: list[str], ours: list[str], before: tuple[int, int], after: tuple[int, int]) -> bool:
    """Whether two copied words that the edit joins stood far apart in one clause, and not in its lead-in."""
    gap, opening = theirs[before[0] : after[0] + 1], ours[max(0, before[1] - 2) : before[1] + 1]
    is_joined = after[1] == before[1] + 1 and len(opening) == 3 and "." not in opening and "authors" not in opening
    return is_joined and not CLAUSE_ENDS.intersection(gap) and sum(map(_is_content, gap[1:-1])) >= SPLICE


def _stops_at_the_turn(theirs: list[str], kept: set[int]) -> bool:
    """As in "The idea is nice, but the proof is wrong", cut to its first half."""
    turns = [at for at, word in enumerate(theirs) if word in ("but", "however") and _clause_after(theirs, at)]
    return bool(kept) and any(max(kept) < at and not MARKERS["a negation"] & set(theirs[:at]) for at in turns)


def _root(word: str) -> str:
    return stem(re.sub(r"(?:ie[sd]|ys)$", "y", word))


def _tokens(text: str) -> list[str]:
    """Words and marks. A full stop ends each sentence, and stands nowhere else."""
    text = " ".join(re.sub(r"(?<!\d)\.|\.(?!\d)", " ", sentence) + " ." for sentence in split_sentences(text))
    text = text.lower().replace("\u2019", "'")
    for short, long in SPELT_OUT.items():
        text = text.replace(short, long)
    return TOKEN.findall(text)


def _is_content(word: str) -> bool:
    return word[0].isalnum() and word not in STOP


def _clause_after(words: list[str], at: int) -> set[int]:
    """It holds at least one content word, so that "may, in general, fail" is one clause."""
    clause: set[int] = set()
    for place in range(at + 1, len(words)):
        if words[place] == "." or (clause and words[place] in CLAUSE_ENDS):
            break
        if _is_content(words[place]):
            clause.add(place)
    return clause


def _question_before(words: list[str], at: int) -> set[int]:
    """A whole sentence, or an aside in brackets."""
    openings = (".", "(") if words[at + 1] == ")" else (".",)
    start = max((place for place in range(at) if words[place] in openings), default=-1)
    return set(range(start + 1, at))
