// A score for each trait, or a condition code in place of them all.

import { digitOf } from "../labelling/digits.js";

export function create({ card: cardElement, controls, answer }) {
  const scale = controls.querySelector("[data-low]").dataset;
  const [low, high] = [Number(scale.low), Number(scale.high)];
  const allScores = Array.from({ length: high - low + 1 }, (_, step) => String(low + step));
  const rows = [...controls.querySelectorAll("[data-trait]")];
  const codes = [...controls.querySelectorAll("[data-code]")];
  const save = controls.querySelector("[data-save]");
  const rubrics = [...document.querySelectorAll("[data-rubric]")];
  // Scores given so far outlast a look at an earlier essay.
  const drafts = new Map();
  let card, scores, suggested, active, typed;

  const scoresOf = (value) =>
    rows.map(({ dataset }) => (typeof value === "number" ? value : (value?.[dataset.trait] ?? null)));

  function draw(problem = null) {
    rows.forEach((row, index) => {
      const typing = index === active ? typed : "";
      row.classList.toggle("active", index === active);
      for (const button of row.querySelectorAll("[data-score]")) {
        const score = Number(button.dataset.score);
        button.ariaPressed = typing ? button.dataset.score === typing : score === scores[index];
        button.classList.toggle("suggested", score === suggested[index]);
      }
      const input = row.querySelector("input");
      if (input) Object.assign(input, { value: typing || (scores[index] ?? ""), placeholder: suggested[index] ?? "" });
    });
    for (const code of codes) code.classList.toggle("chosen", code.dataset.code === card.value);
    for (const note of controls.querySelectorAll("[data-note]")) {
      note.hidden = note.dataset.note !== (problem ?? (typed && "typing"));
    }
    controls.querySelector("[data-typed]").textContent = typed;
  }

  function activate(index) {
    active = Math.max(0, Math.min(rows.length - 1, index));
    typed = "";
    for (const rubric of rubrics) rubric.open = rubric.dataset.rubric === rows[active].dataset.trait;
    if (rows.length > 1) rows[active].scrollIntoView({ block: "nearest" });
    draw();
  }

  function finish(value) {
    drafts.delete(card.id);
    answer(value);
  }

  function give(index, score) {
    if (!allScores.includes(score)) {
      typed = "";
      return draw("off the scale");
    }
    scores[index] = Number(score);
    if (rows.length === 1) return finish(scores[0]);
    drafts.set(card.id, scores);
    activate(index + 1);
  }

  // A score counts as soon as no further digit could follow it.
  function type(character) {
    typed += character;
    if (allScores.some((score) => score !== typed && score.startsWith(typed))) draw();
    else give(active, typed);
  }

  function submit() {
    if (typed) return give(active, typed);
    const all = scores.map((score, index) => score ?? suggested[index]);
    if (all.includes(null)) {
      activate(all.indexOf(null));
      return draw("missing");
    }
    finish(rows.length === 1 ? all[0] : Object.fromEntries(rows.map((row, index) => [row.dataset.trait, all[index]])));
  }

  // A clicked button takes no focus, so that Enter still saves.
  controls.addEventListener("mousedown", (event) => event.target.closest("[data-score]") && event.preventDefault());
  rows.forEach((row, index) => {
    for (const button of row.querySelectorAll("[data-score]")) {
      button.addEventListener("click", () => give(index, button.dataset.score));
    }
    const input = row.querySelector("input");
    input?.addEventListener("input", () => {
      const text = input.value.trim();
      [active, typed, scores[index]] = allScores.includes(text) ? [index, "", Number(text)] : [index, text, null];
    });
    input?.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.repeat) return;
      input.blur();
      submit();
    });
  });
  for (const code of codes) code.addEventListener("click", () => finish(code.dataset.code));
  save?.addEventListener("click", submit);

  return {
    show(shown) {
      card = shown;
      scores = drafts.get(card.id) ?? scoresOf(card.value);
      suggested = scoresOf(card.suggestion);
      cardElement.classList.toggle("blank", !card.text.trim());
      activate(0);
    },

    key(event) {
      const digit = digitOf(event);
      const code = codes.find((button) => button.getAttribute("aria-keyshortcuts") === event.key.toLowerCase());
      const step = event.altKey || event.metaKey ? 0 : { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (event.key === "-" && low < 0) type("-");
      else if (digit !== null) type(digit);
      else if (event.key === "Enter") submit();
      else if (event.key === "Backspace") activate(typed ? active : active - 1);
      else if (step && rows.length > 1) activate(active + step);
      else if (code) finish(code.dataset.code);
      else return false;
      return true;
    },
  };
}
