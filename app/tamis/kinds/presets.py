"""Ready settings for each group of users."""

from dataclasses import dataclass

from tamis.learning.features.encoder import MULTILINGUAL_ENCODER
from tamis.learning.task import KindName


@dataclass(frozen=True)
class Preset:
    name: str
    kind: KindName
    learner: str
    strategy: str
    encoder: str = MULTILINGUAL_ENCODER
    english_encoder: str | None = None
    labels: tuple[str, ...] = ()

    def encoder_for(self, language: str) -> str:
        return (language == "en" and self.english_encoder) or self.encoder


_ROWS = (
    Preset("moderation", "class", "quick-classifier", "likely-mislabelled"),
    Preset("classification", "class", "quick-classifier", "near-boundary"),
    Preset(
        "citation", "class", "quick-classifier", "random", labels=("needs citation", "fine as is")
    ),
    Preset("essay", "score", "quick-scorer", "random"),
    Preset(
        "entities",
        "spans",
        "quick-tagger",
        "uncertainty-per-word",
        encoder="FacebookAI/xlm-roberta-base",
        english_encoder="FacebookAI/roberta-base",
    ),
)

PRESETS = {preset.name: preset for preset in _ROWS}
