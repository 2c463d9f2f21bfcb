"""The networks that `alps` and `genai-difficulty` consult. Nothing loads until it is used."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from tamis.learning.learners.recipes import ENGLISH_ENCODER, MULTILINGUAL_BERT
from tamis.learning.strategies.query import LanguageModels
from tamis.learning.task import Array, Progress, Task, ignore_progress
from tamis_workers.neural.difficulty import Difficulty, LlmSettings, Rate
from tamis_workers.neural.llm_endpoint import Endpoint
from tamis_workers.neural.text_cache import TextCache

__all__ = ["LlmSettings", "language_models"]


def language_models(
    task: Task,
    *,
    encoder: str | None,
    llm: LlmSettings | None,
    cache_dir: Path,
    progress: Progress = ignore_progress,
) -> LanguageModels:
    """Surprisal comes from `encoder` if it is a masked LM, else from one for the language."""
    usual = ENGLISH_ENCODER if task.language == "en" else MULTILINGUAL_BERT

    # Every round calls this function, and most never need torch.
    @cache
    def load_surprisal() -> Callable[[Sequence[str], int], Array]:
        from tamis_workers.neural.surprisal import Surprisal

        return Surprisal(encoder or usual, usual, TextCache(cache_dir / "surprisal.db"), progress)

    @cache
    def load_rate(settings: LlmSettings) -> Rate:
        if settings.url:
            return Endpoint(settings).rate
        from tamis_workers.neural.llm_local import LocalLlm

        return LocalLlm(settings.model).rate

    difficulty = None
    if llm:
        ratings = TextCache(cache_dir / "difficulty.db")
        difficulty = Difficulty(task, llm, lambda asked: load_rate(llm)(asked), ratings, progress)
    return LanguageModels(lambda texts, seed: load_surprisal()(texts, seed), difficulty)
