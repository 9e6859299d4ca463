import json

import pytest
import torch
from invented import record, review
from tiny_models import TINY

from rammer.checkpoint.backbone import from_backbone
from rammer.model.heads import AuxiliaryHeads
from rammer.thread.record import from_record
from rammer.training.score_heads import fit_score_heads


@pytest.mark.parametrize(("last_tokens", "expected"), [(None, [0.5, 3, 0]), ([[2, 5, 0]], [1.5, 4, 0])])
def test_a_documents_mean_holds_its_own_tokens_and_no_padding(last_tokens, expected):
    heads, seen = AuxiliaryHeads(1, 0, "mean"), []
    heads.rating_head.register_forward_pre_hook(lambda _, given: seen.append(given[0]))
    states, places = torch.arange(7.0).view(1, 7, 1), last_tokens and torch.tensor(last_tokens)
    heads(states, torch.tensor([[2, 3, 0]]), states, torch.ones(1, 7), places)
    assert seen[0].flatten().tolist() == pytest.approx(expected)


def test_fitted_heads_rate_unseen_reviews_and_nothing_else_changes(backbone):
    def thread(good, bad):
        return from_record(record([review("a", "Sound. " * good, rating=8), review("b", "Weak. " * bad, rating=3)]))

    model, processor = from_backbone(backbone)
    before = {name: value.clone() for name, value in model.state_dict().items()}
    fit_score_heads(model, processor, [thread(n, 9 - n) for n in (2, 3, 5, 6, 7)])
    inputs = processor.stack([processor.row(processor.encode(thread(4, 5), headers=False), target="")])
    assert (1 + 9 * model(**inputs).ratings[0, 1:]).tolist() == pytest.approx([8, 3], abs=1)
    changed = {name.split(".")[1] for name, value in model.state_dict().items() if not value.equal(before[name])}
    assert "rating_head" in changed <= {"rating_head", "confidence_head"}


@pytest.mark.slow
def test_a_recipe_stores_the_fitted_heads_in_its_adapter(rammer, backbone, dataset, tmp_path):
    from safetensors.torch import load_file

    stored = []
    for count in (0, 4):
        places = [f"backbone={backbone}", f"dataset={dataset}", f"output_dir={tmp_path / str(count)}"]
        assert rammer("train", "cpu", *places, *TINY, f"data.score_threads={count}")[0] == 0
        stored.append(load_file(tmp_path / str(count) / "final" / "adapter_model.safetensors"))
    changed = {name.split(".")[-3] for name, value in stored[0].items() if not value.equal(stored[1][name])}
    assert "rating_head" in changed <= {"rating_head", "confidence_head"}
    config = json.loads((tmp_path / "4" / "final" / "config.json").read_text())
    assert (config["score_pooling"], config["format_version"]) == ("mean", 4)
