// Replies that the server has not yet confirmed. They outlive the tab.

export class Outbox {
  // Memory is enough to carry on with, where the browser refuses to store anything.
  #replies = new Map();

  constructor(name) {
    this.prefix = `tamis:unsaved:${name}:`;
    this.#storage((storage) => {
      const keys = Object.keys(storage).filter((key) => key.startsWith(this.prefix));
      const kept = keys.map((key) => JSON.parse(storage.getItem(key)));
      for (const reply of kept.sort((a, b) => a.body.revision - b.body.revision)) {
        this.#replies.set(this.#key(reply), reply);
      }
    });
  }

  get size() {
    return this.#replies.size;
  }

  get oldest() {
    return this.#replies.values().next().value;
  }

  holds(id) {
    return [...this.#replies.values()].some((reply) => reply.id === id);
  }

  add(reply) {
    this.#replies.set(this.#key(reply), reply);
    this.#storage((storage) => storage.setItem(this.#key(reply), JSON.stringify(reply)));
  }

  remove(reply) {
    this.#replies.delete(this.#key(reply));
    this.#storage((storage) => storage.removeItem(this.#key(reply)));
  }

  #key(reply) {
    return `${this.prefix}${reply.id}:${reply.body.revision}`;
  }

  #storage(use) {
    try {
      use(localStorage);
    } catch (error) {
      console.warn("Unsaved answers are kept only while this tab is open.", error);
    }
  }
}
