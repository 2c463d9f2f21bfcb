import json
import logging
import traceback
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
import torch
from transformers import GPT2Config, GPT2LMHeadModel

from tamis.errors import TamisError
from tamis.learning.task import Task
from tamis_workers.neural import llm_endpoint
from tamis_workers.neural.language_models import LlmSettings, language_models
from tests.tiny_models import tiny_tokenizer

TASK = Task("score", "essay", scale=(0, 4), instructions="Describe the mood.")
KEY = "sk-very/secret"


def completion(content):
    return 200, json.dumps({"choices": [{"message": {"content": content}}]})


def echo(prompt):
    """Replies with the response itself."""
    return completion(prompt.split("<response>\n")[1].split("\n</response>")[0])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.calls.append((self.path, self.headers["Authorization"], request))
        status, body = self.server.reply(request["messages"][0]["content"])
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(llm_endpoint, "PAUSES", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.reply = [], echo
        settings = LlmSettings("judge", f"http://127.0.0.1:{server.server_port}/v1/", KEY)

        def rate(texts, task=TASK, progress=lambda *_: None, **changes):
            llm = replace(settings, **changes)
            models = language_models(
                task, encoder=None, llm=llm, cache_dir=tmp_path, progress=progress
            )
            return models.difficulty(texts).tolist()

        server.rate, server.settings = rate, settings
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(
    ("reply", "rating"),
    [("4", 4), ("**Difficulty: 2.**", 2), ("3/5", 3), ("5 out of 5", 5), ("1 to 5", 0), ("2.5", 0)],
)
def test_reads_the_rating(reply, rating):
    assert llm_endpoint.rating_in(reply) == rating


def test_asks_once_per_text_and_prompt(server, tmp_path):
    assert server.rate(["3", "5", "3", "1 {x}"]) == [3, 5, 3, 1]
    path, authorization, request = server.calls[0]
    assert (path, authorization) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (request["model"], request["temperature"]) == ("judge", 0)
    assert "Describe the mood." in request["messages"][0]["content"]
    assert server.rate(["5", "3"]) == [5, 3]
    assert len(server.calls) == 3
    server.rate(["5"], replace(TASK, instructions="Another rubric"))
    server.rate(["5"], model="another")
    assert len(server.calls) == 5
    assert KEY.encode() not in (tmp_path / "difficulty.db").read_bytes()


def test_a_reply_with_no_rating_is_asked_again_once(server):
    assert server.rate(["2", "hard to say", "x" * 200_000]) == [2, 0, 0]
    assert len(server.calls) == 5
    assert max(len(call[2]["messages"][0]["content"]) for call in server.calls) < 13_000


def test_a_text_that_the_endpoint_refuses_gets_no_rating(server):
    refusal = 400, '{"error": {"code": "content_filter"}}'
    server.reply = lambda prompt: refusal if "rude" in prompt else echo(prompt)
    assert server.rate(["rude", "4"]) == [0, 4]


def test_a_model_that_never_rates_fails_and_leaves_nothing_cached(server):
    texts = [f"text {letter}" for letter in "abcdefghij"]
    with pytest.raises(TamisError, match="does not reply with a digit"):
        server.rate(texts)
    server.reply = lambda _: completion("2")
    assert server.rate(texts) == [2] * 10


def test_retries_a_busy_endpoint(server):
    replies = iter([(429, ""), (503, ""), completion("4")])
    server.reply = lambda _: next(replies)
    assert server.rate(["a"]) == [4]


@pytest.mark.parametrize(
    ("reply", "cause", "calls"),
    [
        ((500, KEY), r"did not answer in 3 attempts \(status 500\)", 3),
        ((401, f"Wrong key {KEY[:-1]}*"), "refused the key", 1),
        ((404, f"No model judge for {KEY}"), "404: No model judge", 1),
        ((307, ""), "status 307", 1),
        ((200, f"<html>{KEY}"), "did not send a chat completion", 1),
        ((200, "x" * 2**21), "did not end", 3),
    ],
    ids=range(6),
)
def test_failures_name_their_cause_and_never_the_key(server, caplog, reply, cause, calls):
    caplog.set_level(logging.DEBUG)
    server.reply = lambda _: reply
    with pytest.raises(TamisError, match=cause) as failure:
        server.rate(["a"])
    assert len(server.calls) == calls
    shown = "".join(traceback.format_exception(failure.value)) + caplog.text + repr(server.settings)
    assert "secre" not in shown


def test_an_endpoint_that_is_down(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(TamisError, match=r"127\.0\.0\.1:\d+ did not answer .*ConnectError"):
        server.rate(["a"])


@pytest.mark.parametrize(
    "changes", [{"url": "judge/v1"}, {"url": "http://127.0.0.1:port"}, {"key": "a\nb"}]
)
def test_faulty_settings_send_nothing(server, changes):
    with pytest.raises(TamisError, match="The LLM’s"):
        server.rate(["a"], **changes)
    assert not server.calls


def test_cancelling_keeps_the_ratings_so_far(server):
    def cancel(share, _):
        if share >= 0.5:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        server.rate(["1", "2", "3", "4"], progress=cancel)
    server.reply = lambda _: completion("5")
    assert server.rate(["1", "2", "3", "4"]) == [1, 2, 5, 5]


def test_a_local_model_gives_its_likeliest_digit(tmp_path):
    tokenizer = tiny_tokenizer()
    tokenizer.chat_template = "[CLS] {{ messages[0].content }} [SEP] "
    config = GPT2Config(vocab_size=len(tokenizer), n_positions=64, n_embd=16, n_layer=1, n_head=2)
    model = GPT2LMHeadModel(config)
    with torch.no_grad():
        model.transformer.ln_f.bias += 1
        model.lm_head.weight[tokenizer.vocab["4"]] = 1
        model.lm_head.weight[tokenizer.vocab["9"]] = 2
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    llm = LlmSettings(str(tmp_path))
    models = language_models(TASK, encoder=None, llm=llm, cache_dir=tmp_path)
    assert models.difficulty(["short", "long " * 500]).tolist() == [4, 4]


def test_no_llm_is_set_up(tmp_path):
    assert language_models(TASK, encoder=None, llm=None, cache_dir=tmp_path).difficulty is None
