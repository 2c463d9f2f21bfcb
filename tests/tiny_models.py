"""Tiny networks with random weights, built in place, so that tests download nothing."""

import re
import string

import torch
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

SPECIAL_TOKENS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


def tiny_tokenizer(texts=(), *, window=64):
    """A fast, uncased WordPiece tokenizer. Words of `texts` are one token; others are spelt out."""
    characters = string.ascii_lowercase + string.digits
    words = sorted({word for text in texts for word in re.findall(r"\w+", text.lower())})
    tokens = [*SPECIAL_TOKENS, *characters, *string.punctuation, *(f"##{c}" for c in characters)]
    vocabulary = {token: index for index, token in enumerate(dict.fromkeys(tokens + words))}
    return BertTokenizer(vocab=vocabulary, model_max_length=window)


def tiny_bert(folder, texts=(), *, layers=2, width=32, window=64, seed=0):
    """Saves a BERT with a masked-LM head and its tokenizer, and returns the name to load."""
    tokenizer = tiny_tokenizer(texts, window=window)
    config = BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=2,
        intermediate_size=2 * width,
        max_position_embeddings=window,
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        BertForMaskedLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
