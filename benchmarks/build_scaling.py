"""Time and memory of `rammer dataset build` on some OpenReview dumps, and on ten times as much.

    python -m benchmarks.build_scaling DUMPS

The larger input is ten copies under new forum ids. Both are one uncompressed file, so nothing is shared out by file.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.process import measure_command
from rammer.readers import files
from rammer.readers.jsonstream import JsonStream
from rammer.readers.openreview import unwrap

TIME_TARGET, MEMORY_TARGET = 12, 1.5


def write_copies(dumps: list[str], path: Path, copies: int) -> None:
    with path.open("w", encoding="utf-8") as out:
        for source in files.expand(dumps):
            with files.open_file(source) as opened:
                for name, stream in files.unpack(source, opened):
                    for _, value in JsonStream(name, files.as_text(name, stream)):
                        line, forum = json.dumps(value), next(unwrap(value)).forum
                        out.writelines(line.replace(f'"{forum}"', f'"{forum}{copy}"') + "\n" for copy in range(copies))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dumps", nargs="+", help="files with one forum a line")
    dumps = parser.parse_args().dumps
    results = []
    for copies in (1, 10):
        with TemporaryDirectory() as folder:
            write_copies(dumps, Path(folder) / "dump.jsonl", copies)
            results.append(measure_command("dataset", "build", f"{folder}/dump.jsonl", "--out", f"{folder}/peersum"))
        print(f"{copies:2} x input: {results[-1][0]:6.1f} s, {results[-1][1]:.2f} GB", flush=True)
    time, memory = (large / small for small, large in zip(*results, strict=True))
    print(f"ratios: time {time:.1f} (target: at most {TIME_TARGET}), memory {memory:.2f} (at most {MEMORY_TARGET})")
    raise SystemExit(time > TIME_TARGET or memory > MEMORY_TARGET)


if __name__ == "__main__":
    main()
