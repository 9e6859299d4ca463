"""PeerSum as a `datasets` builder over OpenReview dumps, or threads in any format that Rammer reads.

    builder = PeerSum(config_name="conflict", dumps=["iclr_2021.jsonl.xz"])
    builder.download_and_prepare()
    builder.as_dataset()

`rammer dataset build` writes the same rows as a folder that `load_dataset("peersum")` opens.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

import datasets

from rammer import __version__
from rammer.dataset.manifest import DATASET_FORMAT
from rammer.dataset.rows import CONFIGS, SCHEMA, SPLITS, configs_of
from rammer.dataset.samples import Samples
from rammer.errors import InputError
from rammer.readers import files
from rammer.readers.files import Paths

VERSION = datasets.Version(f"{DATASET_FORMAT}.0.0")


@dataclass
class PeerSumConfig(datasets.BuilderConfig):
    dumps: Sequence[str] = ()
    splits_from: Sequence[str] = ()
    fingerprint: str = ""  # of the files' content: the cache would otherwise miss a changed dump


class PeerSum(datasets.GeneratorBasedBuilder):
    """Args: `dumps`, files or folders of threads (`data_dir` also works); `splits_from`, records with a `label`."""

    BUILDER_CONFIG_CLASS = PeerSumConfig
    BUILDER_CONFIGS = [PeerSumConfig(name=name, version=VERSION) for name in CONFIGS]  # noqa: RUF012
    DEFAULT_CONFIG_NAME = "all"
    config: PeerSumConfig

    def __init__(self, *args: Any, dumps: Paths = (), splits_from: Paths = (), **kwargs: Any) -> None:
        found = tuple(files.expand(dumps or kwargs.pop("data_dir", None) or ()))
        labels = tuple(files.expand(splits_from))
        if not found:
            raise InputError("PeerSum needs `dumps`: the files or folders to build from")
        digest = hashlib.sha256(__version__.encode())
        for path in found + labels:
            with files.open_file(path) as stream:
                digest.update(hashlib.file_digest(stream, "sha256").digest())  # type: ignore[call-overload]
        kwargs["config_name"] = kwargs.get("config_name") or self.DEFAULT_CONFIG_NAME
        super().__init__(*args, dumps=found, splits_from=labels, fingerprint=digest.hexdigest(), **kwargs)

    def _info(self) -> datasets.DatasetInfo:
        return datasets.DatasetInfo(
            description="Meta-reviews with the discussions that they summarise (Li, Hovy and Lau, 2023).",
            features=datasets.Features.from_arrow_schema(SCHEMA),
            license="CC BY 4.0, for text published on OpenReview",
        )

    def _split_generators(self, dl_manager: Any) -> list[datasets.SplitGenerator]:
        self._scratch = TemporaryDirectory()  # deleted with the builder
        self._samples = Samples(self.config.dumps, self._scratch.name, splits_from=self.config.splits_from)
        if self._samples.tally.errors:
            raise InputError(*self._samples.tally.errors)
        present = {split for split, row in self._samples if self._wanted(row)}
        if not present:
            raise InputError(f"no forum in {self.config.dumps[0]} qualifies for the config {self.config.name!r}")
        return [datasets.SplitGenerator(split, gen_kwargs={"split": split}) for split in SPLITS if split in present]

    def _generate_examples(self, split: str) -> Iterator[tuple[Any, dict[str, Any]]]:
        yield from enumerate(row for found, row in self._samples if found == split and self._wanted(row))

    def _wanted(self, row: dict[str, Any]) -> bool:
        return self.config.name in configs_of(row)
