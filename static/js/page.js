// Small behaviours that any page can ask for with a data attribute.

const failure = document.getElementById("failure");

// On a phone the tabs scroll sideways.
for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
  tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.clientWidth / 2;
}

document.addEventListener("click", ({ target }) => {
  if (target.closest("[data-dismiss]")) failure.replaceChildren();
  const copy = target.closest("[data-copy]");
  if (copy) {
    const field = document.getElementById(copy.dataset.copy);
    field.select();
    // There is no clipboard on plain HTTP, where the selection has to do.
    navigator.clipboard?.writeText(field.value).then(() => (copy.textContent = copy.dataset.copied));
  }
});

document.addEventListener("change", ({ target }) => {
  const zone = target.closest(".drop");
  if (zone && target.files.length) {
    zone.classList.add("filled");
    zone.querySelector("strong").textContent = target.files[0].name;
  }
  if (target.matches("[data-submits]")) target.form.requestSubmit();
});

document.addEventListener("submit", ({ target }) => {
  failure.replaceChildren();
  const busy = target.querySelector("[data-while-sending]");
  if (busy) busy.hidden = false;
});

document.addEventListener("htmx:error", ({ detail }) => {
  if (detail.ctx?.request.method !== "GET") {
    failure.replaceChildren(document.getElementById("unreachable").content.cloneNode(true));
  }
});
