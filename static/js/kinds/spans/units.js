// The pieces of a text that a span snaps to. A range is [start, end] in UTF-16 units, as in the DOM.

const WORDLIKE = /^[\p{L}\p{N}\p{M}\p{Pc}]/u;
const INVISIBLE = /^[\s\p{Cf}]+$/u;
// These scripts put no space between words, so each character stands alone.
export const UNSPACED = /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

// Characters as people see them: an accent or a joined emoji is never cut in two.
export function characters(text) {
  const found = [];
  for (const { index, segment } of new Intl.Segmenter().segment(text)) {
    if (!INVISIBLE.test(segment)) found.push([index, index + segment.length]);
  }
  return found;
}

export function words(text) {
  const found = [];
  let open = false;
  for (const [start, end] of characters(text)) {
    const character = text.slice(start, end);
    const joins = WORDLIKE.test(character) && !UNSPACED.test(character);
    if (joins && open && found.at(-1)[1] === start) found.at(-1)[1] = end;
    else found.push([start, end]);
    open = joins;
  }
  return found;
}

// The range of all the units that [start, end] touches, or null.
export function snap(units, start, end) {
  const touched = units.filter((unit) => unit[1] > start && unit[0] < end);
  return touched.length ? [touched[0][0], touched.at(-1)[1]] : null;
}

// The server counts code points. Entry n is where code point n starts in the string.
export function codePointStarts(text) {
  const starts = [0];
  for (const point of text) starts.push(starts.at(-1) + point.length);
  return starts;
}
