"""A recipe: a TOML file that says what to train, on what and how, and overrides of it."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from rammer.errors import InputError
from rammer.readers.files import as_text, open_file

RECIPES = Path(__file__).parent / "recipes"


@dataclass(frozen=True)
class DataSettings:
    max_threads: int = 0  # of the training split, drawn by `seed`; 0 means all
    max_validation_threads: int = 64  # used when `trainer.eval_strategy` is set; 0 means all
    max_input_tokens: int = 4096  # while training; it follows `model.max_input_tokens` unless given with or after it
    min_target_words: int = 0
    max_target_words: int = 0  # 0 means no limit
    header_dropout: float = 0.2  # share of items without headers, which teach the encoder's three heads
    score_dropout: float = 0.1  # share of items whose headers name writers but give no scores
    steer_rate: float = 0.4  # share of items that are told the true decision
    threads_per_step: int = 0  # in one update, on any number of devices; 0 leaves it to [trainer]
    max_batch_tokens: int = 0  # group threads by length, into batches of at most this many tokens; 0 does not
    seed: int = 42  # of the sample of threads; `trainer.seed` decides all else
    venues: list[str] = field(default_factory=list)  # train and validate only on these; empty means all
    years: list[int] = field(default_factory=list)
    workshop_accepted: bool = False  # count an invitation to the workshop track as an acceptance
    shuffle_documents: bool = False  # a new random order of each training thread's documents, every epoch
    max_other_posts: int = -1  # of a training thread, besides its rated reviews; -1 means all
    judgements_first: bool = False  # move a training review's judgements to its start, which a cut keeps
    true_targets: bool = False  # leave out target sentences that the ratings contradict, and state the decision
    target_batch_tokens: int = 300  # with `model.edits`: target tokens in one batch, of threads or of edits
    edit_passes: int = 1  # how often an epoch goes through the edits
    score_threads: int = 0  # after training, fit the rating and confidence heads on this many threads


@dataclass(frozen=True)
class OptimizerSettings:
    beta_learning_rate: float = 5e-3
    frozen_encoder_layers: int = 0  # counted from the input; their beta keeps its starting value
    name: str = "adamw"  # or "adafactor"
    encoder_learning_rate: float = 0.0  # of a tagger's encoder; 0 leaves it frozen

    def __post_init__(self) -> None:
        if self.name not in ("adamw", "adafactor"):
            raise InputError(f"`optimizer.name` must be adamw or adafactor, got {self.name!r}")


@dataclass(frozen=True)
class Recipe:
    backbone: str  # a Hub id or a folder; a Rammer checkpoint, or "embedded", is trained further
    dataset: str  # a folder written by `rammer dataset build`
    output_dir: str
    backbone_id: str = ""  # what the adapter names as its base, when `backbone` is a local copy of a Hub model
    use_lora: bool = True  # false trains every weight
    data: DataSettings = field(default_factory=DataSettings)
    optimizer: OptimizerSettings = OptimizerSettings()
    model: dict[str, Any] = field(default_factory=dict)  # RammerConfig
    lora: dict[str, Any] = field(default_factory=dict)  # peft.LoraConfig
    trainer: dict[str, Any] = field(default_factory=dict)  # Seq2SeqTrainingArguments
    generation: dict[str, Any] = field(default_factory=dict)  # GenerationConfig
    stock: bool = False  # train the backbone in its own class, as a baseline
    patience: int = 0  # stop after this many evaluations without a new best, and keep the best; 0 never stops
    tagger: bool = False  # train the tagger of points, on `backbone` as its encoder
    check: str = ""  # train the check's "reader" or "judge", from the entailment model `backbone`
    teacher: str = ""  # a larger tagger, whose reading of every training thread this tagger learns too


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """Read a recipe file, or a built-in recipe by name. An override looks like `trainer.learning_rate=1e-4`."""
    changes: dict[str, Any] = {}
    for override in overrides:
        _apply(changes, override)
    values = _layered(_read(name, Path(), ()), changes)
    for section, settings in (("data", DataSettings), ("optimizer", OptimizerSettings)):
        values[section] = _build(settings, values.get(section, {}), f"{name}: [{section}]")
    recipe: Recipe = _build(Recipe, values, f"{name}:")
    return recipe


def built_in() -> list[str]:
    return sorted(recipe.stem for recipe in RECIPES.glob("*.toml"))


def _read(name: str, folder: Path, children: tuple[Path, ...]) -> dict[str, Any]:
    """A file's values, on top of those of the recipe that it `extends`: a file beside it, or a built-in one."""
    path = folder / name if (folder / name).is_file() else RECIPES / f"{name}.toml"
    if not path.is_file():
        raise InputError(f"{name}: no such file, and not a built-in recipe ({', '.join(built_in())})")
    if path.resolve() in children:
        raise InputError(f"{name}: extends itself")
    try:
        with open_file(str(path)) as stream:
            values = tomllib.loads(as_text(name, stream).read())
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"{name}: not valid TOML: {error}") from None
    base = _read(str(values.pop("extends")), path.parent, (*children, path.resolve())) if "extends" in values else {}
    return _layered(base, values)


def _layered(base: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """`later` on top of `base`. A setting also replaces any inherited one that would overrule it."""
    values = _merged(base, later)

    def is_given(section: str, key: str) -> bool:
        return isinstance(later.get(section), dict) and key in later[section]

    if is_given("model", "max_input_tokens") and not is_given("data", "max_input_tokens"):
        values = _merged(values, {"data": {"max_input_tokens": later["model"]["max_input_tokens"]}})
    for end in ("min", "max"):
        if is_given("generation", f"{end}_length") and not is_given("generation", f"{end}_new_tokens"):
            values["generation"].pop(f"{end}_new_tokens", None)
    is_step_given = is_given("data", "threads_per_step") and later["data"]["threads_per_step"]
    if (
        is_step_given
        and not is_given("trainer", "gradient_accumulation_steps")
        and isinstance(base.get("trainer"), dict)
    ):
        values["trainer"].pop("gradient_accumulation_steps", None)
    return values


def _merged(base: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    tables = [key for key in later if isinstance(later[key], dict) and isinstance(base.get(key), dict)]
    return base | later | {key: _merged(base[key], later[key]) for key in tables}


def check_keys(given: Iterable[str], known: Iterable[str], where: str) -> None:
    """A misspelt setting would otherwise be ignored for hours."""
    known = list(known)
    for key in given:
        if key not in known:
            hint = "".join(f"; did you mean `{match}`?" for match in get_close_matches(key, known, n=1))
            raise InputError(f"{where} has no setting `{key}`{hint}")


def _apply(values: dict[str, Any], override: str) -> None:
    path, equals, text = override.removeprefix("--").partition("=")
    *sections, key = path.replace("-", "_").split(".")
    for section in sections:
        values = values.setdefault(section, {}) if isinstance(values, dict) else values
    if not equals or not isinstance(values, dict):
        raise InputError(f"{override}: an override looks like dataset=peersum or trainer.learning_rate=1e-4")
    try:
        values[key] = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        values[key] = {"True": True, "False": False}.get(text, text)
    if not sections and key in ("backbone", "backbone_id", "dataset", "output_dir", "teacher"):
        values[key] = text  # a folder may be named 2024


def _build(settings: Any, values: Any, where: str) -> Any:
    if not isinstance(values, Mapping):
        raise InputError(f"{where} must be a table")
    types: dict[str, Any] = {
        setting.name: getattr(setting.type, "__origin__", setting.type) for setting in fields(settings)
    }
    check_keys(values, types, where)
    for key, value in values.items():
        if not isinstance(value, int | float if types[key] is float else types[key]):
            raise InputError(f"{where} `{key}` must be of type {types[key].__name__}, got {value!r}")
    try:
        return settings(**values)
    except TypeError:
        raise InputError(f"{where} a recipe needs `backbone`, `dataset` and `output_dir`") from None
