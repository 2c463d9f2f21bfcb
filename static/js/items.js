// Ticks every listed item at once.

document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-tick-all]")) return;
  for (const box of target.form.querySelectorAll("[name=item]")) box.checked = target.checked;
});
