"""Whole drafts with 5 beams: against stock LED on a CPU, and in batches on a GPU."""

from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

import torch

from benchmarks.bench import Bench, for_led, generate
from benchmarks.measuring import Row, Timing, check, held, race, speed_up
from rammer import devices

BEAMS = 5


@torch.inference_mode()
def check_decoding(bench: Bench, model: Any, tolerance: float) -> None:
    """The scores of beam search must be those of a plain forward pass, which uses neither cache."""
    encodings = [bench.processor.encode(e.thread, max_input_tokens=bench.tokens // 4) for e in bench.full_threads(2)]
    inputs = bench.processor.pad(encodings).to(model.device)
    encoded = model.get_encoder()(**inputs)
    settings = {"output_scores": True, "length_penalty": 1.0, "forced_bos_token_id": None}
    found = generate(model, inputs, BEAMS, 12, encoder_outputs=encoded, **settings)
    read, written = found.sequences[:, :-1], found.sequences[:, 1:, None]
    logits = model(**inputs, encoder_outputs=encoded, decoder_input_ids=read, use_cache=False).logits
    plain = logits.float().log_softmax(dim=-1).gather(-1, written).mean(dim=(1, 2))
    check(torch.allclose(found.sequences_scores, plain, atol=tolerance), "cached decoding differs from a plain pass")


def _with_its_weights(make: Callable[[], Any], inputs: Any, bench: Bench) -> Timing:
    """One model at a time is in memory, so that the peak can include its weights."""
    before = held()
    model = make()
    generate(model, {"input_ids": inputs["input_ids"][:, :16]}, BEAMS, 2)
    weights = held()
    timing = race({"": lambda: generate(model, inputs, BEAMS, bench.new_tokens)}, bench.repeats)[""]
    if before is not None and weights is not None and timing.peak is not None:
        timing.peak += weights - before
    return timing


def on_cpu(bench: Bench) -> Iterator[Row]:
    check_decoding(bench, bench.rammer(), 1e-3)
    inputs = bench.processor.pad(bench.full_threads(1))
    ours, led = _with_its_weights(bench.rammer, inputs, bench), _with_its_weights(bench.led, for_led(inputs), bench)
    work = f"CPU, a draft from {bench.tokens:,} tokens, {BEAMS} beams, {bench.new_tokens} new tokens, fp32"
    yield speed_up(work, "stock LED", ours, led, 5)
    if ours.peak and led.peak:
        yield Row(work, "times the memory of stock LED", ours.peak / led.peak, at_most=1, ours=ours, peer=led)


def on_gpu(bench: Bench) -> Iterator[Row]:
    model, count = bench.rammer().to(bench.device), min(devices.batch_tokens(bench.device) // bench.tokens, 128)
    check_decoding(bench, model, 1e-2)
    devices.place(model, bench.device, "bf16")
    inputs = bench.processor.pad(bench.full_threads(count)).to(bench.device)
    generate(model, inputs, BEAMS, 4)
    ours = race({"": lambda: generate(model, inputs, BEAMS, bench.new_tokens)}, bench.repeats, bench.device)[""]
    work = f"GPU, drafts from {bench.tokens:,} tokens, {BEAMS} beams, {bench.new_tokens} new, bf16, batch {count}"
    yield throughput(work, count, ours, 25)


def throughput(work: str, threads: int, ours: Timing, target: float) -> Row:
    spread = (threads / max(ours.seconds), threads / min(ours.seconds))
    measure = "threads a second (the target is an H100's)"
    return Row(work, measure, threads / median(ours.seconds), spread, at_least=target, ours=ours)
