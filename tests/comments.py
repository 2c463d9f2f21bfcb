"""Model-written comments whose right label is plain from the text."""

import random

_TOPICS = ["bus", "park", "school", "library", "market", "bridge", "river", "council", "shop"]
_WORDS = {
    "ok": ["thanks", "lovely", "helpful", "agree", "welcome", "sensible"],
    "toxic": ["idiot", "moron", "loser", "pathetic", "clown", "stupid"],
}


def true_label(item):
    return "toxic" if set(item["text"].split()) & set(_WORDS["toxic"]) else "ok"


def comments(count, *, wrong_share=None, seed=0, first_id=1):
    """Rows with `id` and `text`, and with `given` if a share of wrong labels is asked for."""
    rng = random.Random(seed)
    rows = []
    for number in range(first_id, first_id + count):
        label, other = rng.sample(list(_WORDS), 2)
        words = [*rng.sample(_TOPICS, 3), *rng.sample(_WORDS[label], 2), f"n{number}"]
        rng.shuffle(words)
        rows.append({"id": str(number), "text": " ".join(words)})
        if wrong_share is not None:
            rows[-1]["given"] = other if rng.random() < wrong_share else label
    return rows
