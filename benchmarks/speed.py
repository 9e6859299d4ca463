"""Time a whole draft against stock LED-large: 4,096 tokens of a real thread, 5 beams, 150 new tokens, fp32.

    python -m benchmarks.speed peersum

Both models have random weights, which changes nothing in the timing once the output length is fixed.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer, LEDConfig, LEDForConditionalGeneration

from configuration_rammer import RammerConfig
from modeling_rammer import RammerForConditionalGeneration
from processing_rammer import RammerProcessor
from rammer.checkpoint import DEFAULT
from rammer.dataset.load import load_split

TOKENS, BEAMS, NEW_TOKENS, TARGET = 4096, 5, 150, 3


def seconds(model: Any, inputs: dict[str, torch.Tensor]) -> float:
    model.eval().generate(inputs["input_ids"][:, :16], num_beams=BEAMS, max_new_tokens=2)  # warm up
    start = time.perf_counter()
    with torch.inference_mode():
        output = model.generate(**inputs, num_beams=BEAMS, min_new_tokens=NEW_TOKENS, max_new_tokens=NEW_TOKENS)
    elapsed = time.perf_counter() - start
    if output.shape[1] != NEW_TOKENS + 1:
        raise SystemExit(f"{type(model).__name__} wrote {output.shape[1] - 1} tokens, not {NEW_TOKENS}")
    return elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--cores", type=int, default=2)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.cores)

    config = RammerConfig.from_pretrained(DEFAULT, max_input_tokens=TOKENS)
    processor = RammerProcessor.from_config(config, AutoTokenizer.from_pretrained("facebook/bart-large-cnn"))
    encoding = next(e for e in map(processor.encode, load_split(arguments.dataset, "validation")) if e.cuts)
    inputs = dict(processor.pad([encoding]))
    print(f"{encoding.thread.paper_id}: {len(encoding.documents)} documents, {inputs['input_ids'].shape[1]} tokens")

    ours = seconds(RammerForConditionalGeneration(config), inputs)
    print(f"Rammer     {ours:6.1f} s", flush=True)
    # LEDConfig's defaults are LED-large's sizes, but for the published checkpoint's window of 1,024.
    separators = inputs["input_ids"] == config.bos_token_id
    led_inputs = {name: inputs[name] for name in ("input_ids", "attention_mask")}
    led = LEDForConditionalGeneration(LEDConfig(attention_window=1024))
    theirs = seconds(led, led_inputs | {"global_attention_mask": separators.long()})
    print(f"LED-large  {theirs:6.1f} s\nratio      {theirs / ours:6.1f}   (target: at least {TARGET})")
    raise SystemExit(theirs / ours < TARGET)


if __name__ == "__main__":
    main()
