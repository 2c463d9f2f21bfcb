// Typed spans, marked by mouse, keyboard or touch.

import { digitOf } from "../labelling/digits.js";
import { Sheet } from "./spans/sheet.js";
import { UNSPACED, characters, codePointStarts, snap, words } from "./spans/units.js";

export function create({ card: cardElement, controls, answer }) {
  const buttons = [...controls.querySelectorAll("[data-type]")];
  const types = buttons.map(({ dataset }) => dataset.type);
  const [save, fine, clear, said] = ["save", "fine", "clear", "said"].map((name) => controls.querySelector(`[data-${name}]`));
  // Marks made so far outlast a look at an earlier text.
  const drafts = new Map();
  let type = types[0];
  let card, sheet, spans, cut;
  // Indexes into units(): where the selection began, and where it now ends.
  let cursor = null;
  let press = null;

  function units(single = fine.ariaPressed === "true") {
    return single ? (cut.characters ??= characters(card.text)) : (cut.words ??= words(card.text));
  }

  function selected() {
    const [first, last] = [cursor.anchor, cursor.head].sort((a, b) => a - b);
    return [units()[first][0], units()[last][1]];
  }

  const overlapping = ([start, end]) => spans.filter((span) => span.start < end && span.end > start);

  function draw() {
    sheet.draw(spans);
    sheet.highlight(cursor && selected());
    save.querySelector("[data-none]").hidden = spans.length > 0;
    save.querySelector("[data-some]").hidden = !spans.length;
    save.querySelector("[data-count]").textContent = spans.length;
    clear.disabled = !spans.length;
  }

  function replace(old, added = []) {
    spans = [...spans.filter((span) => !old.includes(span)), ...added].sort((a, b) => a.start - b.start);
    drafts.set(card.id, spans);
    said.textContent = added.length ? `${card.text.slice(added[0].start, added[0].end)}: ${type}` : said.dataset.said;
    draw();
  }

  function mark(range) {
    if (range) replace(overlapping(range), [{ start: range[0], end: range[1], type }]);
  }

  function markCursor() {
    const [inside] = cursor.anchor === cursor.head ? overlapping(selected()) : [];
    const range = inside ? [inside.start, inside.end] : selected();
    cursor.anchor = cursor.head = Math.max(cursor.anchor, cursor.head);
    mark(range);
  }

  function choose(name) {
    type = name;
    for (const button of buttons) button.ariaPressed = button.dataset.type === type;
  }

  function point(at) {
    cursor = at;
    sheet.highlight(cursor && selected());
    if (!cursor) return;
    sheet.reveal(units()[cursor.head]);
    said.textContent = [card.text.slice(...selected()), ...overlapping(selected()).map((span) => span.type)].join(": ");
  }

  function move({ key, shiftKey }) {
    if (!units().length) return;
    if (!cursor) return point({ anchor: 0, head: 0 });
    const line = { ArrowUp: -1, ArrowDown: 1 }[key];
    const step = (key === "ArrowLeft") === sheet.rightToLeft ? 1 : -1;
    const head = line ? sheet.unitOnNextLine(units(), cursor.head, line) : cursor.head + step;
    if (units()[head]) point({ anchor: shiftKey ? cursor.anchor : head, head });
  }

  function toggleFine() {
    const start = cursor && selected()[0];
    fine.ariaPressed = fine.ariaPressed !== "true";
    const head = units().findIndex((unit) => unit[1] > start);
    point(cursor && { anchor: head, head });
  }

  function submit() {
    const starts = codePointStarts(card.text);
    drafts.delete(card.id);
    answer(spans.map(({ start, end, type }) => [starts.indexOf(start), starts.indexOf(end), type]));
  }

  // A finger taps the first word, then the last.
  function tap(unit) {
    const head = units().indexOf(unit);
    if (!unit) return point(null);
    if (!cursor) return point({ anchor: head, head });
    cursor.head = head;
    const range = selected();
    cursor = null;
    mark(range);
  }

  function release(event) {
    const selection = getSelection();
    const ends = selection.isCollapsed ? [] : [[selection.anchorNode, selection.anchorOffset], [selection.focusNode, selection.focusOffset]];
    const dragged = ends.map((end) => sheet.offsetOf(...end)).sort((a, b) => a - b);
    const pieces = event.altKey ? units(true) : units();
    const unit = sheet.unitAt(pieces, event.clientX, event.clientY);
    const clicked = event.target.closest?.("mark");
    selection.removeAllRanges();
    // The second half of a double click must not put back what the first removed.
    if (press.removed && event.detail > 1) return;
    press.removed = Boolean(clicked) && !dragged.length && !(press.touch && cursor);
    if (press.touch && !press.removed) return tap(unit);
    point(null);
    if (press.removed) replace(spans.filter(({ start }) => start === Number(clicked.dataset.start)));
    // In a script without spaces, the browser's dictionary knows the word best.
    else if (event.detail === 2 && unit && !UNSPACED.test(card.text.slice(...unit))) mark(unit);
    else if (dragged.length) mark(snap(pieces, ...dragged));
  }

  document.addEventListener("pointerdown", ({ target, button, pointerType }) => {
    const onText = button === 0 && cardElement.contains(target) && !cardElement.matches(".veiled") && !target.closest("a, button");
    press = onText ? { removed: press?.removed, touch: pointerType === "touch" } : null;
  });
  document.addEventListener("mouseup", (event) => press && release(event));
  // A clicked button takes no focus, so that Enter still saves.
  for (const button of [...buttons, fine, clear]) button.addEventListener("mousedown", (event) => event.preventDefault());
  for (const button of buttons) {
    button.addEventListener("click", () => {
      choose(button.dataset.type);
      if (!cursor) return;
      markCursor();
      point(null);
    });
  }
  save.addEventListener("click", submit);
  fine.addEventListener("click", toggleFine);
  clear.addEventListener("click", () => replace(spans));
  choose(type);

  return {
    show(shown) {
      [card, cut, cursor] = [shown, {}, null];
      sheet = new Sheet(cardElement.querySelector(".text"), card.text, types);
      const starts = codePointStarts(card.text);
      const suggested = !card.value;
      const given = card.value ?? card.suggestion ?? [];
      spans = drafts.get(card.id) ?? given.map(([start, end, type]) => ({ start: starts[start], end: starts[end], type, suggested }));
      draw();
    },

    key(event) {
      const digit = digitOf(event);
      const chosen = digit === null ? undefined : types[(digit + 9) % 10];
      const key = event.key.toLowerCase();
      if (event.altKey || event.metaKey) return false;
      if (chosen !== undefined) {
        choose(chosen);
        if (cursor) markCursor();
      } else if (key === "t") choose(types.at((types.indexOf(type) + (event.shiftKey ? -1 : 1)) % types.length));
      else if (key === "arrowleft" || key === "arrowright" || (cursor && key.startsWith("arrow"))) move(event);
      else if (key === " " && cursor) markCursor();
      else if ((key === "backspace" || key === "delete") && cursor) replace(overlapping(selected()));
      else if (key === "escape") point(null);
      else if (key === "c") toggleFine();
      else if (key === "x") replace(spans);
      else if (key === "enter") submit();
      else return false;
      return true;
    },
  };
}
