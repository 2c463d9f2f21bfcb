// Joins the deck to the page. What differs between kinds is in ../kinds/.

import { Deck } from "./deck.js";
import { Outbox } from "./outbox.js";
import { Refusal, Server } from "./server.js";

const LONG_TEXT = 700;

const byId = (id) => document.getElementById(id);
const desk = byId("main");
const cardElement = byId("card");
const outbox = new Outbox(desk.dataset.outbox);

function showOnly(group, name) {
  for (const element of byId(group).querySelectorAll("[data-when]")) {
    element.hidden = element.dataset.when !== name;
  }
}

const drawn = {};
function draw(id, html) {
  if (drawn[id] !== html) byId(id).innerHTML = drawn[id] = html;
}

function veil(hidden) {
  cardElement.classList.toggle("veiled", hidden);
  for (const part of cardElement.querySelectorAll(".text, .context")) part.ariaHidden = hidden;
}

// A practice card stays in view until its feedback has been read.
let practised = null;

function answer(value, more = {}) {
  if (deck.current?.practice) {
    practised = deck.current.id;
    showOnly("verdict", "waiting");
    byId("explanation").textContent = "";
    byId("feedback").showModal();
  }
  deck.reply("answer", { value, ...more });
}

function take(place) {
  const value = deck.current?.choices?.[place];
  if (value !== undefined) answer(value);
}

const view = {
  show(card) {
    if (practised) return;
    byId("practice").hidden = !card?.practice;
    byId("evidence").hidden = !card?.evidence;
    byId("evidence").innerHTML = card?.evidence ?? "";
    cardElement.hidden = !card;
    byId("controls").inert = !card;
    desk.classList.remove("shows-side");
    showOnly("idle", card ? null : "loading");
    if (!card) return;
    cardElement.innerHTML = card.html;
    cardElement.dataset.id = card.id;
    cardElement.classList.toggle("long", card.text.length > LONG_TEXT);
    // Set as text, since parsing HTML would drop carriage returns and shift offsets.
    cardElement.querySelector(".text").textContent = card.text;
    kind.show(card);
    veil("blur" in desk.dataset);
    byId("stage").scrollTop = 0;
    // A focused button would answer the next card on Space.
    if (!document.activeElement.matches("input")) byId("stage").focus({ preventScroll: true });
  },
  update({ reason, tally, history, mark }) {
    if (String(mark) !== desk.dataset.mark && !outbox.size) location.reload();
    if (!deck.current && !outbox.size && !practised) showOnly("idle", reason);
    draw("tally", tally);
    draw("history", history);
  },
  saving(count) {
    showOnly("saving", count ? "pending" : "saved");
    byId("unsaved-count").textContent = count;
  },
  saved({ id, feedback }) {
    if (id !== practised) return;
    if (!feedback) return byId("feedback").close();
    const words = new Map(Object.entries(JSON.parse(byId("expected").dataset.words)));
    byId("expected").textContent = words.get(feedback.described) ?? feedback.described;
    byId("explanation").textContent = feedback.explanation;
    showOnly("verdict", feedback.right ? "right" : "wrong");
  },
  trouble(error) {
    const refused = error instanceof Refusal && error.status < 500;
    showOnly("trouble", error && (error.status === 401 ? "signed-out" : refused ? "refused" : "offline"));
    byId("refusal").textContent = refused ? error.message : "";
    if (error && outbox.size) showOnly("saving", "unsaved");
  },
  rejected(error) {
    const notice = byId("rejected").content.cloneNode(true);
    notice.querySelector("[data-cause]").textContent = error.message;
    byId("failure").replaceChildren(notice);
  },
};

const deck = new Deck(new Server(desk.dataset), outbox, view);

// A kind has show(card), and key(event), which returns whether it used the key.
const { create } = await import(`../kinds/${desk.dataset.kind}.js`);
const kind = create({ card: cardElement, controls: byId("controls"), answer });

const actions = {
  undo: () => deck.undo(Number(byId("history").querySelector("[data-id]")?.dataset.id)).catch(view.trouble),
  skip: () => deck.reply("skip"),
  flag: () => deck.current && !deck.current.choices && byId("flag").showModal(),
  take: (button) => take(Number(button.dataset.place)),
  keys: () => byId("keys").showModal(),
  reveal: () => "blur" in desk.dataset && veil(!cardElement.classList.contains("veiled")),
  reopen: (button) => deck.reopen(Number(button.dataset.id)).catch(view.trouble),
  side: () => desk.classList.toggle("shows-side"),
  close: (button) => button.closest("dialog").close(),
};
const KEYS = { u: "undo", s: "skip", f: "flag", "?": "keys", v: "reveal" };

// The second half of a double click would land on a card that nobody has read.
desk.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("[data-advances]")) event.stopPropagation();
}, { capture: true });

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-do]");
  if (button) actions[button.dataset.do](button);
});

document.addEventListener("keydown", (event) => {
  if (event.target.closest("input, textarea, dialog")) return;
  if (event.key === "Enter" && event.target.closest("a, button, summary")) return;
  // Holding a key down must not answer a run of cards.
  if (event.repeat && !event.key.startsWith("Arrow")) return;
  const plain = !(event.ctrlKey || event.metaKey || event.altKey);
  if (!plain && !event.key.startsWith("Arrow")) return;
  const action = KEYS[event.key.toLowerCase()];
  const taken = byId("evidence").querySelector(`[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]`);
  if (deck.current && kind.key(event)) event.preventDefault();
  else if (taken) actions.take(taken);
  else if (action) {
    event.preventDefault();
    actions[action]();
  }
});

byId("flag").addEventListener("submit", ({ target: form }) => {
  deck.reply("flag", { note: form.elements.note.value });
  form.reset();
});
byId("feedback").addEventListener("close", () => {
  practised = null;
  view.show(deck.current);
  deck.sync();
});
document.addEventListener("visibilitychange", () => document.hidden || deck.sync());
window.addEventListener("online", () => deck.sync());
window.addEventListener("beforeunload", (event) => outbox.size && event.preventDefault());

deck.sync();
