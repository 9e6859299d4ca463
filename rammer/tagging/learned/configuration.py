"""The tagger's settings: its encoder, its sizes, and the thresholds that turn probabilities into points."""

from typing import Any

from transformers import PreTrainedConfig

FORMAT_VERSION = 3  # 2 adds `tuned_layers`, and the heads `clear` and `partner`; 3 adds `opens` and `worth_quoting`
THRESHOLDS = {
    "mention": 0.45,  # a sentence criticises or praises
    "quoted": 0.85,  # it surely does, so it is quoted as a minor remark, or beside a point's best sentence
    "continues": 0.8,  # it goes on with the point of the sentence before it
    "substantive": 0.4,  # a mention is no minor remark
    "deciding": 0.5,  # the decision may turn on a point
    "joined": 0.38,  # two groups of mentions make the same point
    "against": 0.34,  # a strength says the opposite of a concern
    "reply": 0.35,  # the authors answered
    "after": 0.85,  # the reviewer came back to it
    "passage": 0.4,  # a further sentence belongs to an answer or a follow-up
    "second_pick": 0.35,  # a second sentence of the abstract is needed to say what the paper does
    "summary": 0.1,  # how much better than the abstract a reviewer must say what the paper does
    "change": 0.3,  # a sentence of the authors tells of a substantial change
    "spare": 0.25,  # another passage of a point is worth quoting too
    "picked": 0.5,  # a point's pick can be understood alone; below this, it is marked as doubtful
    "reply_picked": 0.6,  # the same for an answer's pick, which must also answer the point's
    "sure": 0.6,  # a link below this is marked as doubtful
}


class RammerTaggerConfig(PreTrainedConfig):
    """Args:
    encoder: A BERT-shaped sentence encoder, by Hub id or folder. It is not stored with the tagger.
    tuned_layers: The shape of its layers, if the tagger has its own, tuned copy of them. Training sets this.
    encoder_size: Its hidden size.
    token_layer: Whose token states are read. Sentence vectors come from the last layer.
    max_sentence_tokens: A longer sentence is judged by its start, and quoted whole.
    networks: How many are trained, each from its own random start, and averaged.
    use_relations: False hides who replies to whom, for the ablation.
    max_mentions: Only this many passages, the most probable, are compared with the rest of the thread.
    thresholds: Any of `THRESHOLDS`.
    """

    model_type = "rammer_tagger"

    def __init__(
        self,
        encoder: str = "sentence-transformers/all-MiniLM-L6-v2",
        encoder_size: int = 384,
        token_layer: int = 3,
        max_sentence_tokens: int = 80,
        networks: int = 1,
        hidden_size: int = 160,
        link_size: int = 32,
        dropout: float = 0.2,
        token_dropout: float = 0.15,
        use_relations: bool = True,
        max_mentions: int = 256,
        thresholds: dict[str, float] | None = None,
        format_version: int = FORMAT_VERSION,
        tuned_layers: dict[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        if format_version > FORMAT_VERSION:
            raise ValueError(f"this tagger has format {format_version}, which needs a later Rammer: please upgrade")
        if unknown := sorted(set(thresholds or {}) - set(THRESHOLDS)):
            raise ValueError(f"no threshold is called {unknown[0]!r}; they are {', '.join(THRESHOLDS)}")
        self.encoder, self.encoder_size, self.token_layer = encoder, encoder_size, token_layer
        self.max_sentence_tokens, self.max_mentions = max_sentence_tokens, max_mentions
        self.networks, self.hidden_size, self.link_size = networks, hidden_size, link_size
        self.dropout, self.token_dropout = dropout, token_dropout
        self.use_relations, self.format_version = use_relations, format_version
        self.tuned_layers = tuned_layers
        self.thresholds = THRESHOLDS | (thresholds or {})
        super().__init__(**kwargs)
