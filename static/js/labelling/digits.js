// The digit on a key, also on keyboards such as the French one, where digits need Shift.
export function digitOf(event) {
  const match = /^\d$/.exec(event.key) ?? (event.shiftKey ? null : /^Digit(\d)$/.exec(event.code));
  return match ? Number(match.at(-1)) : null;
}
