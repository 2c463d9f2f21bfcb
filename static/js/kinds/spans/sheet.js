// A text with its spans drawn in, and the way between places on the screen and offsets.

const COLOURS = 8;
// A mark this short fits a phone's line, and so can stay on one with its type's name.
const SHORT = 24;

export class Sheet {
  #pieces = [];

  constructor(element, text, types) {
    Object.assign(this, { element, text, types });
    // A change is announced by itself, without the whole text again.
    element.ariaLive = "off";
  }

  get rightToLeft() {
    return getComputedStyle(this.element).direction === "rtl";
  }

  // Type names are drawn by CSS, so that the element holds the text and nothing else.
  draw(spans) {
    this.#pieces = [];
    const piece = (start, end) => {
      const node = document.createTextNode(this.text.slice(start, end));
      this.#pieces.push({ node, start, end });
      return node;
    };
    const all = document.createDocumentFragment();
    let done = 0;
    for (const { start, end, type, suggested } of spans) {
      const mark = document.createElement("mark");
      mark.className = `type-${this.types.indexOf(type) % COLOURS}${suggested ? " suggested" : ""}`;
      mark.classList.toggle("short", end - start + type.length / 2 <= SHORT);
      Object.assign(mark.dataset, { type, start });
      all.append(piece(done, start), mark);
      mark.append(piece(start, end));
      done = end;
    }
    all.append(piece(done, this.text.length));
    this.element.replaceChildren(all);
  }

  // A place outside the text counts as its nearer end.
  offsetOf(node, offset) {
    const before = new Range();
    before.selectNodeContents(this.element);
    const side = before.comparePoint(node, offset);
    if (side) return side < 0 ? 0 : this.text.length;
    before.setEnd(node, offset);
    return before.toString().length;
  }

  range(start, end) {
    const first = this.#pieces.find((piece) => piece.end > start);
    const last = this.#pieces.find((piece) => piece.end >= end);
    const range = new Range();
    range.setStart(first.node, start - first.start);
    range.setEnd(last.node, end - last.start);
    return range;
  }

  box([start, end]) {
    return this.range(start, end).getBoundingClientRect();
  }

  unitAt(units, x, y) {
    const caret = document.caretPositionFromPoint(x, y);
    if (!caret) return undefined;
    const offset = this.offsetOf(caret.offsetNode, caret.offset);
    const beside = units.filter(([start, end]) => start <= offset && offset <= end);
    return beside.find((unit) => this.box(unit).left <= x && x <= this.box(unit).right) ?? beside[0];
  }

  // The index of the nearest unit on the line above (step -1) or below (step 1).
  unitOnNextLine(units, index, step) {
    const from = this.box(units[index]);
    let line = null;
    let best = { index, distance: Infinity };
    for (let next = index + step; units[next]; next += step) {
      const { top, left } = this.box(units[next]);
      if (Math.abs(top - (line ?? from.top)) > from.height / 2) {
        if (line !== null) break;
        line = top;
      }
      const distance = Math.abs(left - from.left);
      if (line !== null && distance < best.distance) best = { index: next, distance };
    }
    return best.index;
  }

  highlight(range) {
    CSS.highlights.set("cursor", new Highlight(...(range ? [this.range(...range)] : [])));
  }

  reveal(unit) {
    const stage = this.element.closest(".stage") ?? document.scrollingElement;
    const [box, frame] = [this.box(unit), stage.getBoundingClientRect()];
    const [top, bottom] = [Math.max(frame.top, 0), Math.min(frame.bottom, innerHeight)];
    if (box.top < top || box.bottom > bottom) stage.scrollTop += box.top - (top + bottom) / 2;
  }
}
