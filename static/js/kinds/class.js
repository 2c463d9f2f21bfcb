// One label per item, with an optional rule as its reason.

import { digitOf } from "../labelling/digits.js";

export function create({ card: cardElement, controls, answer }) {
  const buttons = [...controls.querySelectorAll("[data-label]")];
  const rule = controls.querySelector("[name=rule]");
  const search = controls.querySelector("[name=search]");
  let suggestion = null;
  let ruleDigits = null;

  function choose(label) {
    answer(label, rule?.value ? { rule: Number(rule.value) } : {});
  }

  function listenForRule(digits) {
    ruleDigits = digits;
    rule?.closest("label").classList.toggle("listening", digits !== null);
  }

  function typeRule(digit) {
    const count = rule.options.length - 1;
    const number = Number(`${ruleDigits}${digit}`);
    rule.selectedIndex = number <= count ? number : 0;
    listenForRule(number && number * 10 <= count ? String(number) : null);
  }

  function filter() {
    const wanted = search.value.toLowerCase();
    for (const button of buttons) button.hidden = !button.dataset.label.toLowerCase().includes(wanted);
  }

  for (const button of buttons) button.addEventListener("click", () => choose(button.dataset.label));
  search?.addEventListener("input", filter);
  search?.addEventListener("keydown", ({ key, repeat }) => {
    const shown = buttons.filter((button) => !button.hidden);
    const best = shown.find(({ dataset }) => dataset.label.toLowerCase() === search.value.toLowerCase()) ?? shown[0];
    if (key === "Enter" && search.value && best && !repeat) choose(best.dataset.label);
    if (key === "Escape") search.blur();
  });

  return {
    show(card) {
      suggestion = card.suggestion;
      // Once the screen has scrolled to the top, a sentence late in its paragraph may be out of view.
      queueMicrotask(() => cardElement.querySelector(".paragraph .text")?.scrollIntoView({ block: "nearest" }));
      for (const button of buttons) {
        button.classList.toggle("chosen", button.dataset.label === card.value);
        button.classList.toggle("suggested", button.dataset.label === suggestion);
      }
      listenForRule(null);
      if (rule) rule.selectedIndex = 0;
      if (search) {
        search.value = "";
        filter();
      }
    },

    key(event) {
      const digit = digitOf(event);
      const button = digit === null ? null : buttons[(digit + 9) % 10];
      if (ruleDigits !== null && digit !== null) typeRule(digit);
      else if (ruleDigits !== null) listenForRule(null);
      else if (button) choose(button.dataset.label);
      else if (event.key === "Enter" && suggestion !== null) choose(suggestion);
      else if (event.key.toLowerCase() === "r" && rule) listenForRule("");
      else if (event.key === "/" && search) search.focus();
      else return false;
      return true;
    },
  };
}
