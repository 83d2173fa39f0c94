// Comments on lines, and keys. Everything else is a plain form.
const lines = [...document.querySelectorAll(".line")];
const template = document.querySelector("#comment");
const summary = document.querySelector("#text");

function edit(line) {
  const file = line.closest(".file");
  const number = line.dataset.line;
  const open = document.querySelector(".editor");
  if (open?.elements.text.value.trim() && open.elements.text.value !== open.dataset.saved) return open.elements.text.focus();
  open?.remove();
  const form = template.content.firstElementChild.cloneNode(true);
  form.elements.path.value = file.dataset.path;
  form.elements.number.value = number;
  form.elements.text.value = form.dataset.saved = file.querySelector(`.mine[data-line="${number}"]`)?.textContent ?? "";
  line.after(form);
  form.elements.text.focus();
}

function move(step) {
  const at = lines.indexOf(document.activeElement);
  (at < 0 ? document.querySelector(".added, .removed") : lines[at + step])?.focus();
}

function choose(stance) {
  const choice = document.querySelector(`[name=stance][value=${stance}]`);
  if (choice) {
    choice.checked = true;
    summary.focus();
  }
}

const current = () => lines.find((line) => line === document.activeElement);
const keys = {
  j: () => move(1),
  k: () => move(-1),
  c: () => template && current() && edit(current()),
  h: () => document.querySelector("#hint")?.click(),
  s: () => summary?.focus(),
  a: () => choose("agree"),
  d: () => choose("disagree"),
  u: () => choose("unsure"),
};

document.addEventListener("keydown", (event) => {
  const field = event.target.closest("textarea");
  if (field && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    field.form?.requestSubmit();
  } else if (field && event.key === "Escape") {
    const editor = field.closest(".editor");
    editor ? editor.previousElementSibling.focus() : field.blur();
    editor?.remove();
  } else if (!field && !(event.ctrlKey || event.metaKey || event.altKey)) {
    const action = current() && event.key === "Enter" ? keys.c : keys[event.key];
    if (action) {
      event.preventDefault();
      action();
    }
  }
});

document.addEventListener("click", (event) => {
  const line = event.target.closest(".line") ?? event.target.closest(".mine")?.previousElementSibling;
  if (template && line && getSelection().isCollapsed) edit(line);
});

// A comment or a hint loads the page again, which must not cost what was typed in the summary.
if (summary?.hasAttribute("data-draft")) {
  const key = `draft-${document.body.dataset.session}`;
  summary.value ||= sessionStorage.getItem(key) ?? "";
  summary.addEventListener("input", () => sessionStorage.setItem(key, summary.value));
}
if (lines.length) lines[0].tabIndex = 0;
document.querySelector(".marked")?.scrollIntoView({ block: "center" });
