"""Difficulty ratings from a causal language model on this worker: its likeliest digit."""

from collections.abc import Generator, Sequence
from functools import cached_property
from typing import Any

import torch
from transformers import AutoModelForCausalLM

from tamis.errors import TamisError
from tamis_workers.neural.device import best_device, fast_dtype
from tamis_workers.neural.difficulty import LEVELS
from tamis_workers.neural.pretrained import load_pretrained, load_tokenizer

_OPENING = "Difficulty: "
"""Begins the reply, so that the next token is the rating."""


class LocalLlm:
    def __init__(self, name: str) -> None:
        self._name = name

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        device = best_device()
        model = load_pretrained(AutoModelForCausalLM, self._name, dtype=fast_dtype(device))
        return model.to(device).eval(), load_tokenizer(self._name)

    def rate(self, prompts: Sequence[str]) -> Generator[int, None, None]:
        model, _ = self._loaded
        for prompt in prompts:
            ids, digits = self._question(prompt)
            with torch.no_grad():
                batch = torch.tensor([ids], device=model.device)
                logits = model(input_ids=batch, logits_to_keep=1, use_cache=False).logits
            yield int(logits[0, -1, digits].argmax()) + 1

    def _question(self, prompt: str) -> tuple[list[int], list[int]]:
        """The tokens up to the rating, and the token of each level."""
        model, tokenizer = self._loaded
        # A response must not be able to end the user's turn.
        for special in tokenizer.added_tokens_decoder.values():
            if special.special:
                prompt = prompt.replace(special.content, " ")
        if chat := bool(tokenizer.chat_template):
            turn = [{"role": "user", "content": prompt}]
            prompt = tokenizer.apply_chat_template(turn, tokenize=False, add_generation_prompt=True)
        else:
            prompt += "\n"
        replies = [prompt + _OPENING + level for level in LEVELS]
        encoded = tokenizer(replies, add_special_tokens=not chat)["input_ids"]
        differences = (i for i, ids in enumerate(zip(*encoded, strict=False)) if len(set(ids)) == 5)
        if (place := next(differences, None)) is None:
            raise TamisError(f"“{self._name}” has no tokens for digits. Choose another LLM.")
        ids, window = encoded[0][:place], getattr(model.config, "max_position_embeddings", place)
        if len(ids) > window:  # The task is at the start and the question at the end.
            ids = ids[: window // 2] + ids[-(window // 2) :]
        return ids, [reply[place] for reply in encoded]
