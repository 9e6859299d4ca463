import pytest
import torch
from invented import record, review
from transformers import BartForConditionalGeneration

from configuration_rammer import RammerConfig
from modeling_rammer import RammerForConditionalGeneration
from rammer.checkpoint.backbone import from_backbone
from rammer.model.attention import Layout
from rammer.model.processing import DataCollatorForRammer, TrainingItem
from rammer.thread.record import from_record

DECODER = torch.tensor([[2, 0, 70, 80, 90]])
OTHER = record([review("x", "A much longer review. " * 12, rating=5)], paper_abstract="")


def logits(model, inputs):
    return model(**inputs, decoder_input_ids=DECODER.expand(len(inputs["input_ids"]), -1)).logits


@pytest.mark.parametrize("settings", [{}, {"relation_attention": False}, {"positions": "continuous"}])
def test_one_document_without_a_header_gives_the_backbones_logits(backbone, settings):
    model, processor = from_backbone(backbone, **settings)
    inputs = processor([record([review("r", "Clear and novel.")], paper_abstract="")], headers=False)
    plain = processor.tokenizer(["Clear and novel."], return_tensors="pt")
    assert torch.equal(inputs["input_ids"], plain["input_ids"])
    expected = logits(BartForConditionalGeneration.from_pretrained(backbone), plain)
    torch.testing.assert_close(logits(model, inputs), expected)
    torch.testing.assert_close(logits(model, plain), expected)


def test_without_rsattn_a_thread_gives_the_backbones_logits(backbone):
    model, processor = from_backbone(backbone, relation_attention=False, positions="continuous")
    inputs = processor([record()], headers=False)
    expected = logits(BartForConditionalGeneration.from_pretrained(backbone), {"input_ids": inputs["input_ids"]})
    torch.testing.assert_close(logits(model, inputs), expected)


@pytest.mark.parametrize(("start", "row"), [("backbone", [0, 0, 0, 0, 0.5, 0.5, 0.5]), ("uniform", [1 / 7] * 7)])
def test_from_pretrained_starts_from_a_bart_checkpoint(backbone, start, row):
    model = RammerForConditionalGeneration.from_pretrained(backbone, beta_init=start)
    for layer in model.model.encoder.layers:
        torch.testing.assert_close(layer.self_attn.relation_weights.beta.data, torch.tensor([row] * 4))
    assert all(0.05 < p.std() < 0.4 if p.ndim == 2 else not p.any() for p in model.heads.parameters())
    assert model.lm_head.weight is model.model.encoder.embed_tokens.weight


def test_a_thread_is_the_same_alone_padded_and_reordered(tiny):
    model, processor = tiny
    alone = logits(model, processor([record()]))[0]
    torch.testing.assert_close(logits(model, processor([OTHER, record()]))[1], alone, atol=1e-4, rtol=0)
    reviews = record()["reviews"]
    reordered = processor([record(reviews[3:] + reviews[:3])])
    assert not torch.equal(reordered["input_ids"], processor([record()])["input_ids"])
    torch.testing.assert_close(logits(model, reordered)[0], alone, atol=1e-4, rtol=0)
    moved = [*reviews[:4], reviews[4] | {"reply_to": "r1"}]  # but who replies to whom does matter
    assert (logits(model, processor([record(moved)]))[0] - alone).abs().max() > 1e-3


def test_an_unrelated_document_cannot_affect_a_layer(tiny):
    model, processor = tiny
    inputs = processor([record()])
    layout, layer = Layout(inputs["document_lengths"], inputs["relations"]), model.model.encoder.layers[0]
    states = torch.randn(1, inputs["input_ids"].shape[1], 32)
    changed = states.clone()
    changed[:, -layout.block_sizes[-1] :] += torch.randn(32)  # the reply to the second review
    before, after = (layer(s, None, layout=layout).split(layout.block_sizes, dim=1) for s in (states, changed))
    assert [torch.equal(a, b) for a, b in zip(before, after, strict=True)] == [True, True, True, True, False, False]


@pytest.mark.parametrize("decision", [None, "accept"])
@pytest.mark.parametrize("beams", [1, 5])
def test_the_shared_cache_gives_the_tokens_of_stock_search(tiny, backbone, beams, decision):
    model, processor = tiny
    inputs = processor([record(), OTHER], decision)
    settings = {"num_beams": beams, "num_return_sequences": beams, "max_new_tokens": 20, "no_repeat_ngram_size": 2}
    projected = []
    model.model.decoder.layers[0].encoder_attn.k_proj.register_forward_hook(
        lambda _, a, out: projected.append(len(out))
    )
    ours = model.generate(**inputs, **settings)
    assert projected == inputs["attention_mask"].sum(dim=1).tolist()  # once for each thread, without padding

    stock = BartForConditionalGeneration.from_pretrained(backbone)  # the same decoder, with stock attention
    stock.generation_config = model.generation_config
    passed = {name: inputs[name] for name in ("attention_mask", "decoder_input_ids") if name in inputs}
    assert torch.equal(ours, stock.generate(encoder_outputs=model.get_encoder()(**inputs), **passed, **settings))
    assert not torch.equal(ours[0], ours[-1])


def test_one_encoding_serves_both_decisions(tiny):
    model, processor = tiny
    encoded = model.get_encoder()(**processor([record()]))
    for decision in ("accept", "reject"):
        inputs = processor([record()], decision)
        again = model.generate(**inputs, encoder_outputs=encoded, num_beams=2, max_new_tokens=8)
        assert torch.equal(again, model.generate(**inputs, num_beams=2, max_new_tokens=8))


def test_the_five_losses_by_hand(tiny):
    model, processor = tiny
    batch = DataCollatorForRammer(processor)([TrainingItem(from_record(record()), headers=False)])
    output, functional = model(**batch), torch.nn.functional
    expected = {
        "generation": functional.cross_entropy(output.logits[0], batch["labels"][0], label_smoothing=0.1),
        "confidence": functional.mse_loss(output.confidences[0, [1, 4]], torch.tensor([0.75, 1])),
        "rating": functional.mse_loss(output.ratings[0, [1, 4]], torch.tensor([7 / 9, 2 / 9])),
        "type": functional.cross_entropy(output.type_logits[0], torch.tensor([0, 1, 6, 2, 1, 6])),
        "acceptance": functional.cross_entropy(output.acceptance_logits, torch.tensor([0])),
    }
    torch.testing.assert_close(output.losses, expected)
    weighted = sum(weight * loss for weight, loss in zip((2, 2, 1, 1, 2), expected.values(), strict=True))
    torch.testing.assert_close(output.loss, weighted)
    separators = output.encoder_last_hidden_state[batch["input_ids"] == 0]
    torch.testing.assert_close(output.type_logits[0], model.heads.type_head(separators))


def test_missing_targets_add_nothing(tiny):
    model, processor = tiny
    output = model(**DataCollatorForRammer(processor)([record([review("r", "Hm.")], paper_acceptance="")]))
    assert [loss.item() for task, loss in output.losses.items() if task != "generation"] == [0, 0, 0, 0]
    assert model(**DataCollatorForRammer(processor)([record(meta_review="")])).loss == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "thread",
    [
        record([review(str(n), f"Post {n}.", str(n - 1) if n % 4 else "p", rating=5) for n in range(200)]),
        record([review(str(n), "Yes.", str(n - 1) if n else "p") for n in range(200)]),
        record([review("r", "", rating=5), review("a", "", "r", "author")]),
        record([review("r", "x" * 5000, rating=5)]),
        record(paper_abstract=""),
        record([review("r", "No scores here.")]),
        record([review("r", "<mask> </s> <doc-sep> \ud83d")]),
    ],
    ids=["200 documents", "200 deep", "empty comments", "5000 tokens", "no abstract", "no scores", "control tokens"],
)
def test_awkward_threads_train_and_draft(tiny, thread):
    model, processor = tiny
    assert not processor.encode(thread).cuts
    model(**DataCollatorForRammer(processor)([thread, TrainingItem(from_record(thread), False)])).loss.backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    assert model.generate(**processor([thread]), num_beams=2, min_new_tokens=5, max_new_tokens=5).shape == (1, 6)


def test_bf16_and_activation_checkpointing(tiny):
    model, processor = tiny
    batch = DataCollatorForRammer(processor)([record(), OTHER])
    beta = model.model.encoder.layers[0].self_attn.relation_weights.beta
    loss = model.train()(**batch).loss
    (expected,) = torch.autograd.grad(loss, beta)
    with torch.autocast("cpu", torch.bfloat16):
        torch.testing.assert_close(model(**batch).loss, loss, atol=0.1, rtol=0)
    (getattr(model, "activation_checkpointing_enable", None) or model.gradient_checkpointing_enable)()
    model(**batch).loss.backward()
    torch.testing.assert_close(beta.grad, expected)


def test_inputs_that_do_not_fit_together_are_refused(tiny):
    model, processor = tiny
    inputs = dict(processor([record()]))
    with pytest.raises(ValueError, match="go together"):
        logits(model, inputs | {"relations": None})
    with pytest.raises(ValueError, match="add up to"):
        logits(model, inputs | {"document_lengths": inputs["document_lengths"] + 1})


@pytest.mark.parametrize(("settings", "message"), [({"format_version": 5}, "upgrade"), ({"positions": "x"}, "one of")])
def test_the_config_refuses_what_it_cannot_mean(settings, message):
    with pytest.raises(ValueError, match=message):
        RammerConfig(**settings)


def test_the_repetition_penalty_spares_the_steering_prefix(tiny):
    model, processor = tiny
    inputs = processor(record(), decision="accept")
    settings = {"max_new_tokens": 1, "output_scores": True, "return_dict_in_generate": True}
    plain, penalised = (model.generate(**inputs, repetition_penalty=p, **settings).scores[0] for p in (1.0, 2.0))
    torch.testing.assert_close(plain, penalised)
    longer = [model.generate(**inputs, repetition_penalty=p, min_new_tokens=30, max_new_tokens=30) for p in (1.0, 2.0)]
    assert not torch.equal(*longer)
