// Sets one item's label with the controls of the labelling screen.

const desk = document.getElementById("item");
const card = document.getElementById("card");
const form = document.querySelector("#decide form");
const item = JSON.parse(desk.dataset.item);

// Set as text, since parsing HTML would drop carriage returns and shift offsets.
card.querySelector(".text").textContent = item.text;

const { create } = await import(`./kinds/${desk.dataset.kind}.js`);
const kind = create({
  card,
  controls: document.getElementById("controls"),
  answer(value) {
    form.elements.value.value = typeof value === "string" ? value : JSON.stringify(value);
    form.requestSubmit();
  },
});
kind.show(item);

function veil(hidden) {
  card.classList.toggle("veiled", hidden);
  for (const part of card.querySelectorAll(".text, .context")) part.ariaHidden = hidden;
}
veil("blur" in desk.dataset);
card.querySelector("[data-do=reveal]")?.addEventListener("click", () => veil(false));

// Keys act only from within the card and its controls, so that reading the page changes nothing.
desk.addEventListener("keydown", (event) => {
  if (event.target.closest("input, textarea") || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target.closest("a, button, summary")) return;
  if (event.key === "v" && "blur" in desk.dataset) veil(!card.classList.contains("veiled"));
  else if (kind.key(event)) event.preventDefault();
});
