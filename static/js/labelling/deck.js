// The cards in hand. A reply takes effect here at once, and reaches the server in order.

import { Refusal } from "./server.js";

const RENEW_MS = 45000;
const WAITING_MS = 1000;
const RETRY_MS = 2000;
const UNDO_DEPTH = 50;

export class Deck {
  cards = [];
  #done = [];
  #syncing = false;
  #again = false;
  #timer;
  #revision = 0;

  // `view` has show(card), update(news), saving(count), saved(receipt), trouble(error) and rejected(error).
  constructor(server, outbox, view) {
    Object.assign(this, { server, outbox, view });
  }

  get current() {
    return this.cards[0];
  }

  reply(action, body = {}) {
    const card = this.cards.shift();
    if (!card) return;
    this.#done = [...this.#done.slice(-UNDO_DEPTH), { ...card, value: body.value ?? null }];
    this.view.show(this.current);
    this.#post(card, action, body);
  }

  // `lastSaved` is the newest answer from before this page was opened.
  async undo(lastSaved) {
    const card = this.#done.pop() ?? (lastSaved && (await this.server.card(lastSaved)));
    if (!card) return;
    this.#bringForward(card);
    this.#post(card, "undo", {});
  }

  async reopen(id) {
    this.#bringForward(this.#done.findLast((card) => card.id === id) ?? (await this.server.card(id)));
  }

  #bringForward(card) {
    this.cards = [{ ...card, reopened: true }, ...this.cards.filter(({ id }) => id !== card.id)];
    this.view.show(this.current);
  }

  #post(card, action, body) {
    this.#revision = Math.max(Date.now(), this.#revision + 1, card.revision + 1);
    this.outbox.add({ id: card.id, action, body: { ...body, revision: this.#revision } });
    this.sync();
  }

  async sync() {
    this.view.saving(this.outbox.size);
    this.#again = true;
    if (this.#syncing) return;
    this.#syncing = true;
    clearTimeout(this.#timer);
    let wait;
    try {
      while (this.#again) {
        this.#again = false;
        this.#refill((await this.#inOneRequest()) ?? (await this.#inSteps()));
      }
      this.view.trouble(null);
      wait = this.current ? RENEW_MS : WAITING_MS;
    } catch (error) {
      this.view.trouble(error);
      wait = RETRY_MS;
    }
    this.#syncing = false;
    this.#timer = setTimeout(() => (this.outbox.size || !document.hidden) && this.sync(), wait);
  }

  // A refusal undoes the whole request, so the steps are then taken again one by one.
  async #inOneRequest() {
    const reply = this.outbox.oldest;
    if (!this.server.takesAnswers || this.outbox.size !== 1 || reply.action !== "answer") return null;
    try {
      const news = await this.server.cards(reply);
      this.view.saved(news.saved);
      this.#forget(reply);
      return news;
    } catch (error) {
      if (error instanceof Refusal) return null;
      throw error;
    }
  }

  async #inSteps() {
    // Replies that come in meanwhile wait a turn, so that a fast typist still gets new cards.
    for (let left = this.outbox.size; left > 0; left--) {
      const reply = this.outbox.oldest;
      try {
        this.view.saved(await this.server.send(reply));
      } catch (error) {
        if (!(error instanceof Refusal && (error.final || (await this.#isGone(error))))) throw error;
        this.view.rejected(error);
      }
      this.#forget(reply);
    }
    return this.server.cards();
  }

  #forget(reply) {
    this.outbox.remove(reply);
    this.view.saving(this.outbox.size);
  }

  // An item that was erased is gone for good. Lost membership is not: then `cards` throws too.
  async #isGone(error) {
    return error.status === 404 && Boolean(await this.server.cards());
  }

  #refill(news) {
    const shown = this.current;
    // The card being read never changes under a person's hands.
    const kept = this.cards.filter((card) => card === shown || card.reopened);
    const isNew = ({ id }) => !this.outbox.holds(id) && !kept.some((card) => card.id === id);
    this.cards = [...kept, ...news.cards.filter(isNew)];
    if (this.current !== shown) this.view.show(this.current);
    this.view.update(news);
  }
}
