// The labelling screen's calls to the server.

const PATIENCE_MS = 15000;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }

  // Whether sending the same thing again can never work.
  get final() {
    return [400, 413, 422].includes(this.status);
  }
}

export class Server {
  constructor({ cards, card, user, csrf, takesAnswers }) {
    Object.assign(this, { cardsUrl: new URL(cards, location), cardName: card, user: Number(user), csrf });
    this.takesAnswers = Boolean(takesAnswers);
  }

  // Where it `takesAnswers`, one can come along, and the news says what was `saved`.
  async cards(answer) {
    const news = await this.#call("POST", this.cardsUrl, answer && { ...answer.body, id: answer.id });
    // The item that a reviewer chose to start with is wanted only once.
    this.cardsUrl.searchParams.delete("start");
    return news;
  }

  card(id) {
    return this.#call("GET", `/assignments/${id}/${this.cardName}`);
  }

  send({ id, action, body }) {
    return this.#call(action === "answer" ? "PUT" : "POST", `/api/v1/assignments/${id}/${action}`, body);
  }

  async #call(method, url, body) {
    const response = await fetch(url, {
      method,
      headers: { Accept: "application/json", "Content-Type": "application/json", "X-CSRF-Token": this.csrf },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    if (response.ok) return response.json();
    if (response.status === 403 && (await this.#adoptNewSession())) return this.#call(method, url, body);
    // A proxy's error page is not JSON.
    const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
    throw new Refusal(response.status, detail);
  }

  // After signing in again in another tab, the same person carries on here.
  async #adoptNewSession() {
    const { user, csrf } = await this.#call("GET", "/session");
    if (user !== this.user) throw new Refusal(401, "");
    const changed = csrf !== this.csrf;
    this.csrf = csrf;
    return changed;
  }
}
