"""An invented thread with its points labelled. No paper or person here is real."""

from invented import record, review

PAPER = "iclr_2021_forum_labelled"
POSTS = {
    "r1": (
        "The paper prunes attention heads by their gradients. The writing is lucid throughout.\n\n"
        "My main concern is that the evaluation covers only two small translation tasks. "
        "The score resembles Taylor pruning closely. Please fix the caption of Table 2."
    ),
    "a1": "Thank you, café. We will add results for a larger translation model. Taylor pruning needs retraining.",
    "f1": "Two small tasks still seem too few to me.",
    "r2": "The score is a fresh idea in this field. Two small translation tasks cannot show that it scales.",
}
ABSTRACT = "We prune attention heads by their gradients. It is fast."


def span(review_id, start):
    """The sentence that begins with these words."""
    text = POSTS.get(review_id, ABSTRACT)
    first = text.index(start)
    return {"review_id": review_id, "start": first, "end": text.index(".", first) + 1}


def point(kind, aspect, weight, text, raised, **more):
    lists = {"raised": raised, "reply": [], "after": [], "against": []}
    return {"kind": kind, "aspect": aspect, "weight": weight, "text": text} | lists | more


def thread(paper_id=PAPER, texts=POSTS, **changes):
    reviews = [
        review("r1", texts["r1"], paper_id, rating=3, alias="Reviewer 1"),
        review("a1", texts["a1"], "r1", "author"),
        review("f1", texts["f1"], "a1", alias="Reviewer 1"),
        review("r2", texts["r2"], paper_id, rating=8, alias="Reviewer 2"),
    ]
    return record(reviews, paper_id=paper_id, paper_abstract=ABSTRACT) | changes


TASKS = point(
    "concern",
    "experiments",
    3,
    "Two small translation tasks are too few to judge scaling.",
    [span("r1", "My main"), span("r2", "Two small")],
    reply=[span("a1", "We will")],
    reply_state="promised",
    reply_text="The authors promise a larger model.",
    after=[span("f1", "Two small")],
    after_state="objects",
)
TAYLOR = point(
    "concern",
    "novelty",
    3,
    "The score is near to Taylor pruning.",
    [span("r1", "The score")],
    against=[span("r2", "The score")],
)
LUCID = point("strength", "clarity", 2, "The paper reads well.", [span("r1", "The writing")])
LABELS = {"about": "The paper removes heads.", "points": [LUCID, TASKS, TAYLOR], "minor": [span("r1", "Please")]}
EDITS = [
    {
        "paper_id": PAPER,
        "kind": "about",
        "point": None,
        "spans": [span("", "We prune"), span("", "It is")],
        "sentences": ["We prune attention heads by their gradients.", "It is fast."],
        "picked": [0],
        "text": "The paper prunes attention heads by their gradients.",
    },
    {
        "paper_id": PAPER,
        "kind": "concern",
        "point": 1,
        "spans": TASKS["raised"],
        "sentences": [POSTS[s["review_id"]][s["start"] : s["end"]] for s in TASKS["raised"]],
        "picked": [0],
        "text": "The evaluation covers only two small translation tasks.",
    },
]
# As labels of format 2 may be: a point that is worded as its edit, and grades.
GRADED = LABELS | {
    "points": [LUCID, TASKS | {"text": EDITS[1]["text"]}, TAYLOR],
    "clear": [span("r1", "My main"), span("a1", "We will")],
    "unclear": [span("r2", "Two small")],
}
# And as those of format 3 may be.
CHOSEN = GRADED | {
    "worth_quoting": [span("r1", "My main"), span("a1", "We will")],
    "opens": [span("r1", "The paper prunes"), span("", "We prune")],
    "cannot_open": [span("", "It is")],
}
