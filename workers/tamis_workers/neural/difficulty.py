"""An LLM's rating of how hard each response is to score (Barber et al., 2025)."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np

from tamis.errors import TamisError
from tamis.learning.task import Array, Progress, Task
from tamis_workers.neural.text_cache import TextCache, digest, model_identity

LEVELS = "12345"
_LONGEST_TEXT = 12_000
_LONGEST_INSTRUCTIONS = 6_000
_UNRATED_IN_A_ROW = 8

_PROMPT = """\
Raters score responses from {low} to {high} on: {traits}.

Task and rubric:
{instructions}

Response:
<response>
{text}
</response>

How hard is it for a rater to choose this response's score? Do not score it. \
Reply with one digit, from 1 (the score is obvious) to 5 (raters would disagree)."""


@dataclass(frozen=True)
class LlmSettings:
    model: str
    """The endpoint's name for it; with no `url`, a Hugging Face name or a folder."""
    url: str | None = None
    """The base of an OpenAI-compatible API, such as `http://localhost:11434/v1`."""
    key: str = field(default="", repr=False)


Rate = Callable[[Sequence[str]], Generator[int, None, None]]
"""Prompts to their ratings, in order: 1 to 5, or 0 for none."""


def prompt_for(task: Task, text: str) -> str:
    return _PROMPT.format(
        low=task.scale[0],
        high=task.scale[1],
        traits=", ".join(task.traits),
        instructions=_shortened(task.instructions, _LONGEST_INSTRUCTIONS) or "(none given)",
        text=_shortened(text, _LONGEST_TEXT),
    )


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + " […]"


@dataclass(frozen=True)
class Difficulty:
    task: Task
    settings: LlmSettings
    rate: Rate
    cache: TextCache
    progress: Progress

    def __call__(self, texts: Sequence[str]) -> Array:
        source = [self.settings.url, *model_identity(self.settings.model)]
        prompts = [prompt_for(self.task, text) for text in texts]
        keys = [digest(source, prompt) for prompt in prompts]
        known = self.cache.get(keys)
        missing = {key: text for key, text in zip(keys, prompts, strict=True) if key not in known}
        if missing:
            known |= self._ask(missing, proven=any(map(any, known.values())))
        return np.array([known[key][0] for key in keys], np.int64)

    def _ask(self, prompts: dict[bytes, str], *, proven: bool) -> dict[bytes, bytes]:
        fresh: dict[bytes, bytes] = {}
        self.progress(0.0, "Rating difficulty")
        try:
            with closing(self.rate(list(prompts.values()))) as ratings:
                for key, rating in zip(prompts, ratings, strict=True):
                    fresh[key], proven = bytes([rating]), proven or rating > 0
                    if not proven and len(fresh) == _UNRATED_IN_A_ROW:
                        raise TamisError(
                            f"The LLM “{self.settings.model}” does not reply with a digit from 1 "
                            "to 5. Choose an instruction model that answers without reasoning."
                        )
                    self.progress(len(fresh) / len(prompts), "Rating difficulty")
        finally:
            # What has been paid for is kept, also after a failure or a cancellation.
            if proven:
                self.cache.put(fresh)
        return fresh
