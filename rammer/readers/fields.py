"""What a field of a review form holds. Venues rename their fields every year, so these go by pattern."""

import re
from typing import Any

RATING = re.compile(
    r"(final_|preliminary_)?(overall_|review_|paper_)?(rating|recommendation|score)"
    r"|(final_)?overall(_assessment|_evaluation|_merit)?|excitement|rating_\d+_(to_)?\d+"
)
CONFIDENCE = re.compile(r"(reviewer_?s?_|review_|overall_)?(confidence|expertise)(_score|_level)?")
CONFIDENTIAL = re.compile(
    r"confidential|(^|_)private_(comment|note|remark|message)|hidden_from_authors"
    r"|(comments?|notes?|remarks?|messages?)_(only_)?(to|for)_(the_)?"
    r"((area_|program_|pc_)?(chairs?|committee)|s?acs?|s?pcs?|(action_)?editors?|meta_?reviewers?)(_|$)"
)
ETHICS = re.compile(r"(flag_for_|needs_(an_)?)ethics_review|ethics_flag|ethical_concerns?")
VERDICTS = ("decision", "final_decision", "recommendation")
# Checkboxes and bookkeeping rather than discussion.
FORM = re.compile(
    r"title|venue(id)?|pdf|paperhash|bibtex|license|experience_assessment|review_assessment_.*|code_of_.*"
    r"|first_time_reviewer|time_spent.*|flag_for_.*|.*acknowledge?ment.*|.*confirmation.*|.*certification.*|(.*_)?e_?mail(_.*)?"
    r"|(reviewer_|author_)?names?|author_identity_guess|(impact_of_)?knowledge_of_.*"
)
PROSE = re.compile(
    r"review|comment|summary|strength|weakness|question|rebuttal|response|limitation|change|reason|concern"
    r"|suggestion|feedback|justification|remark|(^|_)(text|pros|cons|body|content|report)(_|$)"
)
SCORE = re.compile(r"\s*([-+\u2212]?\d{1,6}(?:[.,]\d+)?)\s*(?:$|[:(/=\u2013-]|\.(?:\s|$)|\s[^\W\d])")


def field_key(name: str) -> str:
    """A field's name without case or punctuation: "Clarity, Quality" and "clarity,_quality" are one field."""
    return re.sub(r"[\W_]+", "_", name.lower()).strip("_")


def parse_score(value: Any) -> float | None:
    """8, "8: accept", "3 good", "3.5", "4/5" or "-1 (weak reject)". Prose gives None."""
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    match = SCORE.match(str(value))
    return float(match[1].replace("\u2212", "-").replace(",", ".")) if match else None


def is_prose(key: str, value: Any) -> bool:
    """Whether a field is part of the discussion, rather than a score, a sub-score or a checkbox."""
    if not isinstance(value, str) or not value.strip() or FORM.fullmatch(key):
        return False
    if parse_score(value) is None or "\n" in value.strip():
        return True
    if RATING.fullmatch(key) or CONFIDENCE.fullmatch(key):
        return False
    # "soundness: 3 good" is a sub-score; "weaknesses: 1. No baseline." is not.
    return bool(PROSE.search(key)) or len(value) > 400 or bool(re.match(r"\s*\d+\.\s", value))
