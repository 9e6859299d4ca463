"""The checkpoint that ships with the package, and the one draft that it gives through every entry point."""

import json
import os
from pathlib import Path

import pytest
from huggingface_hub import ModelCard, constants
from invented import EXAMPLE, ROOT
from needs import downloaded
from serving import THREAD, client_of, finish
from stranger import stranger

from rammer.app.application import for_a_chair
from rammer.checkpoint import DEFAULT
from rammer.dataset.labels.store import read_labels
from rammer.desk import Desk
from rammer.evaluation.plain import verdict
from rammer.hub.export import export
from rammer.readers import read
from rammer.training.recipe import DataSettings, OptimizerSettings, load_recipe

HANDLER = """
import runpy
handler = runpy.run_path(sys.argv[1] + "/handler.py")["EndpointHandler"](sys.argv[1])
print(json.dumps([*handler.pipeline(sys.argv[2]), *handler({"inputs": sys.argv[2]})]))
"""


@pytest.fixture(scope="module")
def desk(with_model):
    desk = Desk(device="cpu")
    downloaded(getattr, desk, "drafter")
    return desk


@pytest.fixture(scope="module")
def draft(desk):
    (reading,) = read(EXAMPLE)
    return desk.draft(desk.digest(reading))


def test_it_edits_the_examples_points(draft):
    edited = [sentence.text for sentence in draft.sentences if sentence.origin == "model"]
    assert edited[0].startswith("The paper proposes EchoPrune")
    assert len(edited) > 4 * sum(sentence.origin == "quote" for sentence in draft.sentences)
    assert 120 < len(draft.meta_review.split()) < 330


def test_the_command_and_the_app_give_that_draft(desk, draft, rammer, monkeypatch):
    monkeypatch.setattr("rammer.drafting.Drafter", lambda *arguments: desk.drafter)  # loading is slow
    assert rammer("draft", EXAMPLE)[1] == f"{draft.meta_review}\n"
    app = for_a_chair(desk, None)
    client = client_of(app)
    path = f"/papers/{client.post('/papers', content=THREAD).json()[0]['key']}"
    finish(app.session)
    client.post(f"{path}/draft")
    finish(app.session)
    text = client.get(f"{path}/state").json()["writing"]["text"]
    app.session.worker.stop()
    assert text == draft.meta_review


def test_the_exports_widget_pipeline_and_handler_give_it_without_the_package(draft, tmp_path):
    export(tmp_path / "model")
    os.symlink(Path(constants.HF_HUB_CACHE), tmp_path / "hub")  # for the tagger's encoder
    assert ModelCard.load(tmp_path / "model" / "README.md").data["widget"][0]["output"]["text"] == draft.meta_review
    assert stranger(HANDLER, tmp_path, tmp_path / "model", THREAD) == [{"summary_text": draft.meta_review}] * 2


def test_its_own_meta_review_follows_the_ratings(desk):
    (reading,) = read(EXAMPLE)
    raw = desk.drafter.draft(reading.thread)
    assert ("prun" in raw.meta_review.lower(), verdict(raw.meta_review), raw.cuts) == (True, "rejection", [])


def test_it_is_small_and_is_what_its_recipe_gives():
    assert (DEFAULT / "adapter_model.safetensors").stat().st_size <= 10_000_000
    stored, recipe = json.loads((DEFAULT / "recipe.json").read_text()), load_recipe("writer-cpu")
    for section in ("backbone", "model", "lora", "trainer", "generation"):
        assert stored[section] == getattr(recipe, section)
    assert (DataSettings(**stored["data"]), OptimizerSettings(**stored["optimizer"])) == (recipe.data, recipe.optimizer)
    assert json.loads((DEFAULT / "generation_config.json").read_text()).items() >= recipe.generation.items()


def test_it_lists_every_thread_whose_edits_it_learnt():
    edited = {labels["paper_id"] for labels in read_labels() if labels["split"] == "train" and labels["edits"]}
    assert edited
    assert edited <= set((DEFAULT / "training_ids.txt").read_text().split())


def test_the_card_gives_its_stored_scores():
    scores, text = json.loads((DEFAULT / "scores.json").read_text()), (ROOT / "model_card.md").read_text("utf-8")
    ours, lead = scores["model"]["rougeLsum"], scores["lead_sentences"]["rougeLsum"]
    assert all(f"{abs(figure):.2f}" in text for figure in (ours, lead, *scores["rougeLsum_gain_interval"]))
