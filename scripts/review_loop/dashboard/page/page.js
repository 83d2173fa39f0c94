"use strict";
// Everything is drawn already. This only chooses which run, and whose charts, are in view.
function show(id) {
  const chosen = document.getElementById(id);
  const kind = chosen?.dataset.of;
  if (!kind) return null;
  for (const each of document.querySelectorAll(`[data-of="${kind}"]`)) each.hidden = each !== chosen;
  const picker = document.querySelector(`[data-picks="${kind}"]`);
  picker.value = id;
  return picker;
}

function follow(hash) {
  show(hash.slice(1))?.parentElement.scrollIntoView();
}

for (const picker of document.querySelectorAll("[data-picks]")) {
  picker.addEventListener("change", () => {
    show(picker.value);
    history.replaceState(null, "", `#${picker.value}`);
  });
}
addEventListener("hashchange", () => follow(location.hash));
follow(location.hash);
