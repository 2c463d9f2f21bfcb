"""Loads pretrained networks from the Hugging Face hub or a folder, without running their code."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from huggingface_hub import constants
from transformers import AutoTokenizer
from transformers.utils import logging

from tamis.errors import TamisError


class ModelUnavailable(TamisError):
    """A pretrained network could not be downloaded or read."""


def load_pretrained(auto_class: Any, name: str, **kwargs: Any) -> Any:
    """`name` is a hub name or a folder. Weights are read from safetensors only."""
    return _load(partial(auto_class.from_pretrained, use_safetensors=True, **kwargs), name)


def load_tokenizer(name: str, **kwargs: Any) -> Any:
    return _load(partial(_read_tokenizer, **kwargs), name)


def _read_tokenizer(name: str, **kwargs: Any) -> Any:
    tokenizer = AutoTokenizer.from_pretrained(name, **kwargs)
    # With a configuration but no vocabulary file, transformers builds an empty tokenizer.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise OSError("It has no tokenizer files.")
    return tokenizer


def _load(read: Callable[..., Any], name: str) -> Any:
    constants.HF_HUB_DISABLE_TELEMETRY = True
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    # The hub is asked only for what is not on disk, so a cached network never changes or waits.
    if not Path(name).is_dir():
        with suppress(Exception):
            return read(name, trust_remote_code=False, local_files_only=True)
    try:
        return read(name, trust_remote_code=False)
    except Exception as error:  # transformers, the hub and safetensors share no base class.
        cause = str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__
        raise ModelUnavailable(
            f"The pretrained model “{name}” could not be loaded: {cause}. Check its name and the "
            "connection to the Hugging Face hub, or name a folder that holds its safetensors files."
        ) from error
