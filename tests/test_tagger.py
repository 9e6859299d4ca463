"""The learned tagger: what holds for any weights, on a tiny encoder, and then what the embedded weights find."""

import json
import lzma
import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from invented import EXAMPLE, ROOT, record, review, write_lines
from labelled import TASKS
from labelled import thread as labelled_thread
from safetensors.torch import load_file

from rammer.dataset.build import build
from rammer.dataset.labels.packing import pack
from rammer.dataset.samples import Rules
from rammer.digest import Digest, Digester
from rammer.errors import InputError
from rammer.readers import read_threads
from rammer.tagging.learned.answers import last_word
from rammer.tagging.learned.batches import together
from rammer.tagging.learned.configuration import FORMAT_VERSION, THRESHOLDS
from rammer.tagging.learned.grouping import Group, cluster, in_order
from rammer.tagging.learned.link_network import Links
from rammer.tagging.learned.picking import Picker
from rammer.tagging.learned.sentence_network import PARTNERS
from rammer.tagging.learned.sheet import FEATURES, Part, describe_rows, read_rows
from rammer.tagging.learned.tagger import LearnedTagger
from rammer.tagging.voices import Discussion
from rammer.thread.record import from_record
from rammer.training.tagger import run

STORED = ROOT / "tests" / "data" / "format-1"
SEEDS, MEMORY = "No variance over random seeds is reported for any of the tables.", "How much memory does it need?"
TINY = ["model.encoder_size=16", "model.token_layer=1", "model.hidden_size=8", "model.link_size=4", "model.networks=2"]


def reviewed(*posts, text=f"{SEEDS}\n\n{MEMORY}"):
    return record([review("r1", text, rating=3, alias="Reviewer 1"), *posts])


@pytest.fixture(scope="module")
def stored():
    """The stored tagger names its encoder by a relative path."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(STORED)
        return LearnedTagger("tagger")


@pytest.fixture
def eager(stored, monkeypatch):
    """Takes every sentence and link that it may, so that only the structure limits what it finds."""
    anything = dict.fromkeys(stored.model.config.thresholds, 1e-9) | {"continues": 2, "joined": 2}
    monkeypatch.setattr(stored.model.config, "thresholds", anything)
    return Digester(tagger=stored)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_tagger_gives_the_logits_that_it_gave(version, monkeypatch):
    monkeypatch.chdir(STORED.with_name(f"format-{version}"))
    tagger = LearnedTagger("tagger")
    logits, judged = tagger.model(sheet := sheet_of(record(), tagger))
    found = logits | {"same": judged.same, "reply": judged.reply.state, "weight": judged.weight}
    for name, expected in load_file("tagger-logits.safetensors").items():
        torch.testing.assert_close(found[name], expected, atol=2e-3, rtol=1e-3)
    assert (tagger.model.config.format_version, sheet["features"].shape[1]) == (version, FEATURES)


def sheet_of(thread, tagger):
    discussion = Discussion(from_record(thread))
    rows = read_rows(discussion)
    return describe_rows(rows, discussion) | tagger.encoder([row.text for row in rows])


def test_a_thread_is_judged_in_a_batch_as_it_is_alone(stored):
    def flat(logits, judged):
        links = {"reply": judged.reply.linked, "found": judged.reply.found, "after": judged.after.found}
        return logits | links | {"same": judged.same, "against": judged.against, "weight": judged.weight}

    sheets = [sheet_of(thread, stored) for thread in (reviewed(), record(), labelled_thread())]
    batch = flat(*stored.model.read(together(sheets)))
    for place, sheet in enumerate(sheets):
        for name, alone in flat(*stored.model(sheet)).items():
            torch.testing.assert_close(batch[name][place][tuple(map(slice, alone.shape))], alone, atol=1e-4, rtol=1e-4)


def test_sentences_that_share_a_row_do_not_see_each_other(stored):
    texts = [SEEDS, "No.", "Why?", MEMORY, "", SEEDS * 3]
    encoder, read = stored.encoder, stored.encoder(texts)
    assert encoder.pack(texts)["grid"].shape[1] < len(texts)
    for text, vector in zip(texts, read["vectors"], strict=True):
        alone = encoder.model(**encoder.tokenizer(text, truncation=True, max_length=80, return_tensors="pt"))
        torch.testing.assert_close(vector.float(), alone.last_hidden_state[0].mean(dim=0), atol=2e-3, rtol=1e-3)


def test_a_heading_or_a_restated_question_is_no_reply(eager):
    answer = review("a", f"## Questions\n\n> {SEEDS}\n\nTable 9 has five runs.\n\n{SEEDS}", "r1", "author")
    concerns = eager.digest(reviewed(answer)).of_kind("concern")
    assert {reply.quote for concern in concerns for reply in concern.reply} == {"Table 9 has five runs."}


def test_a_general_response_can_answer_any_reviewer(eager):
    other = review("r2", "The baselines are weak.", rating=5, alias="Reviewer 2")
    concerns = eager.digest(reviewed(other, review("all", "We ran more.", "p", "author"))).of_kind("concern")
    assert {c.reviewers[0] for c in concerns if c.reply[0].review_id == "all"} == {"Reviewer 1", "Reviewer 2"}


def test_only_reviewers_make_points_and_only_their_own_words_follow_them_up(eager):
    digest = eager.digest(record([*record()["reviews"], review("x", "This is all wrong.", "p", "public")]))
    assert {quote.review_id for point in digest.points for quote in point.raised} == {"r1", "f1", "r2"}
    said = [(point.reviewers, quote.name) for point in digest.points for quote in point.after]
    assert said
    assert all(name in reviewers for reviewers, name in said)
    assert all(quote.name not in point.reviewers for point in digest.points for quote in point.against)


def test_a_reviewers_final_word_outranks_an_earlier_one(stored):
    first = review("f1", "I am not convinced.", "r1", alias="Reviewer 1", created=2)
    last = review("f2", "That settles it.", "r1", alias="Reviewer 1", created=3)
    rows = read_rows(Discussion(from_record(reviewed(first, last))))
    columns = torch.tensor([n for n, row in enumerate(rows) if row.part == Part.LATER])
    states = torch.tensor([[[0.0, 0, 9], [9, 0, 0]]])
    linked = torch.tensor([[9.0, 1]])  # the earlier post is the surer link
    links = Links(columns, linked > 0, linked, linked, states, torch.tensor([9.0]), states[:, 0])
    said, _ = last_word([0], links, rows, stored.model.config.thresholds)
    assert (said.quote, said.state) == ("That settles it.", "satisfied")


@pytest.mark.parametrize(
    ("clear", "pairs", "expected"),
    [((0.1, 0.9, 0.5), False, [1]), ((0.1, 0.1, 0.5), False, [2]), ((0.1, 0.1, 0.1), True, [0, 1])],
)
def test_a_pick_is_a_sentence_that_stands_alone_or_two_that_belong_together(clear, pairs, expected):
    texts = ["A bound is given.", "It is loose.", "The bound is too loose."]
    rows = [
        row for row in read_rows(Discussion(from_record(reviewed(text=" ".join(texts))))) if row.part == Part.REVIEW
    ]
    partner = torch.zeros(3, len(PARTNERS) + 1)
    partner[0, PARTNERS.index(int(pairs))] = partner[1, PARTNERS.index(-pairs)] = partner[2, 0] = 9
    logits = {"picked": torch.zeros(3), "clear": torch.tensor(clear).logit(), "partner": partner}
    pick = Picker(rows, logits, THRESHOLDS).best({0: 0.1, 1: 0.6, 2: 0.3})
    assert [quote.quote for quote in pick.quotes] == [texts[row] for row in expected]


def picker_of(thread, **chances):
    """Each named head gives these chances to the sentences that hold these words, and 0.01 to the rest."""
    rows = read_rows(Discussion(from_record(thread)))
    logits = {
        name: torch.tensor([next((p for w, p in chances.get(name, {}).items() if w in r.text), 0.01) for r in rows])
        for name in ("picked", "clear", "opens", "worth_quoting")
    }
    return Picker(rows, {name: values.logit() for name, values in logits.items()}, THRESHOLDS)


@pytest.mark.parametrize(
    ("opens", "expected"),
    [
        ({"We prune": 0.5, "The paper prunes": 0.55}, ["We prune", "It is fa"]),
        ({"We prune": 0.5, "The paper prunes": 0.9}, ["The pape"]),
        ({"It is fast": 0.5, "Please fix": 0.9}, ["It is fa"]),
    ],
)
def test_a_reviewers_summary_opens_only_if_it_is_clearly_better_than_the_abstract(opens, expected):
    picker = picker_of(labelled_thread(), opens=opens, picked={"We prune": 0.9, "It is fast": 0.8})
    assert [quote.quote[:8] for quote in picker.opening()] == expected


def test_the_changes_are_the_authors_sentences_that_are_worth_quoting():
    picker = picker_of(labelled_thread(), worth_quoting={"We will add": 0.6, "needs retraining": 0.2, "lucid": 0.9})
    assert [quote.quote for quote in picker.changes()] == ["We will add results for a larger translation model."]


def test_groups_merge_by_their_average_link():
    same = torch.tensor([[0, 0.9, 0.5, 0], [0.9, 0, 0.05, 0], [0.5, 0.05, 0, 0.4], [0, 0, 0.4, 0]])
    assert cluster(same, [0, 1, 2, 3], 0.3) == [[0, 1], [2, 3]]
    assert cluster(same, [0, 2], 0.3) == [[0, 2]]
    assert cluster(same, [], 0.3) == []


def test_the_lowest_scorers_objection_is_among_the_first_three():
    groups = [Group([n], substantive=1, deciding=1 - n / 10, joined=1) for n in range(6)]
    assert [group.members[0] for group in in_order(groups, objection=5)] == [0, 1, 5, 2, 3, 4]
    assert [group.members[0] for group in in_order(groups[::-1], objection=1)] == [0, 1, 2, 3, 4, 5]


def test_the_lowest_scorer_keeps_an_objection_that_is_judged_minor(eager):
    eager.tagger.model.config.thresholds["substantive"] = 2
    digest = eager.digest(record())
    assert [point.reviewers for point in digest.points] == [["Reviewer 2"]]
    assert digest.minor


def test_remarks_past_the_limit_are_counted_in_a_warning(eager, monkeypatch):
    monkeypatch.setattr(eager.tagger.model.config, "max_mentions", 3)
    digest = eager.digest(reviewed(text="It is slow. It is large. It is old. It is odd."))
    assert (len(digest.points), digest.warnings) == (
        3,
        ["the thread is very long: its 5 least likely remarks were not made into points"],
    )


def test_the_ablation_hides_who_replies_to_whom():
    def sheet(parent, use_relations):
        discussion = Discussion(from_record(reviewed(review("a", "We ran more.", parent, "author"))))
        found = describe_rows(read_rows(discussion), discussion, use_relations)
        return {name: value.to_dense().tolist() for name, value in found.items()}

    assert sheet("r1", False) == sheet("p", False)
    assert sheet("r1", True) != sheet("p", True)


WORDS = ["Weak.", "W1:", "\n\n", "> ", "1.", "## Cons\n", "$x$", "[SEP]", "Update:", "R1", " ", "\x1c", "\u0130 ", "?"]
TEXTS = st.lists(st.sampled_from(WORDS), max_size=12).map("".join)


@given(abstract=TEXTS, first=TEXTS, answer=TEXTS, later=TEXTS)
def test_any_thread_gives_exact_quotes_that_can_be_stored(eager, abstract, first, answer, later):
    posts = review("a", answer, "r1", "author"), review("f", later, "a", alias="Reviewer 1")
    digest = eager.digest(reviewed(*posts, text=first) | {"paper_abstract": abstract})
    texts = {post.id: post.text for post in digest.thread.documents}
    for point in digest.points:
        for quote in (*point.raised, *point.reply, *point.after, *point.picked, *point.reply_picked):
            assert quote.quote == texts[quote.review_id][quote.start : quote.end] != ""
    assert Digest.from_json(json.loads(json.dumps(digest.to_json()))) == digest


def test_what_is_no_tagger_or_too_new_is_refused(tmp_path):
    with pytest.raises(InputError, match="it is not a tagger"):
        LearnedTagger(STORED / "whole")
    config = shutil.copytree(STORED / "tagger", tmp_path / "tagger") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"format_version": FORMAT_VERSION + 1}))
    with pytest.raises(InputError, match="please upgrade"):
        LearnedTagger(config.parent)


@pytest.fixture
def train(rammer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dump = write_lines(tmp_path / "dump.jsonl", [labelled_thread()])
    build([dump], tmp_path / "peersum", rules=Rules(labels=STORED.with_name("format-3") / "labels.jsonl"))
    steps = ["trainer.max_steps=6", "trainer.save_steps=2", "trainer.warmup_steps=0"]
    return lambda *more: rammer("train", "tagger", f"backbone={STORED / 'encoder'}", *TINY, *steps, *more)


@pytest.mark.slow
def test_an_interrupted_run_resumes_to_the_same_weights(train, rammer, monkeypatch):
    assert train("output_dir=whole")[0] == 0
    steps, compute_loss = [], run.TaggerTrainer.compute_loss

    def interrupted(trainer, *arguments, **settings):
        steps.append(trainer.state.global_step)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return compute_loss(trainer, *arguments, **settings)

    monkeypatch.setattr(run.TaggerTrainer, "compute_loss", interrupted)
    assert (train()[0], train()[0], steps) == (130, 0, [0, 1, 2, 3, 2, 3, 4, 5])
    whole, resumed = (load_file(f"{folder}/final/model.safetensors") for folder in ("whole", "runs/tagger"))
    torch.testing.assert_close(resumed, whole)
    assert {weight.dtype for weight in whole.values()} == {torch.bfloat16}
    assert json.loads(rammer("digest", EXAMPLE, "--tagger", "runs/tagger/final", "--json")[1])["tagger"] == "learned"


@pytest.mark.slow
def test_training_learns_the_labels_of_its_thread(train):
    assert train("trainer.max_steps=150", "trainer.save_steps=1000", "trainer.learning_rate=0.01", "model.networks=1",
                 "model.hidden_size=32", "model.dropout=0.0")[0] == 0  # fmt: skip
    assert (TASKS["aspect"], 3, TASKS["reply_state"]) in concerns_by("runs/tagger/final")
    digest = Digester(tagger="runs/tagger/final").digest(labelled_thread())
    assert [quote.quote[:8] for quote in (*digest.about, *digest.changes)] == ["We prune", "We will "]
    assert Digest.from_json(digest.to_json()) == digest


@pytest.mark.slow
def test_a_student_learns_an_unlabelled_thread_from_its_teacher(train, tmp_path):
    """The labels would teach the student nothing here: its only labelled thread has no points."""
    quick = ["trainer.max_steps=150", "trainer.save_steps=1000", "trainer.learning_rate=0.01", "model.networks=1"]
    quick += ["model.hidden_size=32", "model.dropout=0.0", "optimizer.encoder_learning_rate=0.001"]
    assert train(*quick, "output_dir=teacher")[0] == 0
    empty = reviewed() | {"paper_id": "empty", "label": "train", "points": []}
    pack([write_lines(tmp_path / "empty.jsonl", [empty])], tmp_path / "labels.jsonl")
    dump = write_lines(tmp_path / "both.jsonl", [empty, labelled_thread(label="train")])
    build([dump], tmp_path / "both", rules=Rules(labels=tmp_path / "labels.jsonl"))
    assert train(*quick, "dataset=both", "teacher=teacher/final", "trainer.max_steps=300")[0] == 0
    assert (TASKS["aspect"], 3, TASKS["reply_state"]) in concerns_by("runs/tagger/final")
    tuned, start = (load_file(f"{folder}/model.safetensors") for folder in ("runs/tagger/final", STORED / "encoder"))
    assert not torch.equal(tuned["layers.layer.0.output.dense.weight"], start["encoder.layer.0.output.dense.weight"])


def concerns_by(tagger):
    found = Digester(tagger=tagger).digest(labelled_thread()).of_kind("concern")
    return [(concern.aspect, concern.weight, concern.reply_state) for concern in found]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("model.hiden_size=8", "did you mean `hidden_size`"),
        ("model.thresholds={joind=0.2}", "no threshold is called 'joind'"),
        ("model.encoder_size=32", "does not fit"),
        ("trainer.per_device_train_batch_size=4", "has no setting"),
        ("teacher=runs/large", "set optimizer.encoder_learning_rate"),
        ("lora.r=4", "has no setting"),
    ],
)
def test_a_bad_setting_is_refused(train, setting, message):
    status, _, err = train(setting)
    assert (status, message in err) == (2, True)


def test_the_embedded_tagger_reads_the_example(with_model):
    digest = with_model.digest(*read_threads(EXAMPLE))
    concerns = digest.of_kind("concern")
    assert "Reviewer 2" in [name for concern in concerns[:3] for name in concern.reviewers]
    (size,) = (c for c in concerns if any("one model size" in quote.quote for quote in c.raised))
    assert any("larger model" in reply.quote for reply in size.reply)
    assert "EchoPrune" in digest.about[0].quote


def test_the_embedded_tagger_beats_the_rules_on_real_threads(with_model, shared_data):
    from rammer.evaluation.points import Points

    with lzma.open(shared_data.parent / "points" / "validation.jsonl.xz", "rt") as lines:
        records = sorted(map(json.loads, lines), key=lambda one: sum(len(r["comment"]) for r in one["reviews"]))[:12]

    def right(digester):
        judged = (Points(records).judge(digester.digest(one).to_json(), one) for one in records)
        marks = [mark for measures in judged for own in measures.values() for mark in own]
        return sum(marks) / len(marks)

    assert right(with_model) > right(Digester(use_model=False)) + 0.1
