// Comforts only: every page also works without scripts.
"use strict";

const rulesBox = () => document.querySelector("textarea[data-draft]");

function showMarkedCells() {
  for (const cell of document.querySelectorAll(".sheet .marked")) {
    const frame = cell.closest(".scroll");
    const [inner, outer] = [cell.getBoundingClientRect(), frame.getBoundingClientRect()];
    frame.scrollLeft += inner.left + inner.width / 2 - (outer.left + outer.width / 2);
    frame.scrollTop += inner.top + inner.height / 2 - (outer.top + outer.height / 2);
  }
}

// A draft is kept for all tabs, with the file's text that it began from, until it is saved or discarded.
function keepDraft() {
  const box = rulesBox();
  const base = box.form.elements.base.value.replaceAll("\r\n", "\n");
  if (box.value === base) localStorage.removeItem(box.dataset.draft);
  else localStorage.setItem(box.dataset.draft, JSON.stringify({ base, text: box.value }));
}

function loadDraft() {
  const box = rulesBox();
  const draft = box && JSON.parse(localStorage.getItem(box.dataset.draft));
  if (!draft || draft.text === box.value) return false;
  box.value = draft.text;
  box.form.elements.base.value = draft.base;
  return true;
}

async function showMain(reply) {
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  document.querySelector("main").replaceWith(page.querySelector("main"));
}

// Mapping forms replace the page's content in place.
async function submitInPlace(form, button) {
  form.inert = true;
  const key = rulesBox().dataset.draft;
  const before = localStorage.getItem(key);
  const body = new URLSearchParams(new FormData(form, button));
  const reply = await fetch(location.href, { method: "POST", body }).catch(() => null);
  form.inert = false;
  if (!reply?.ok) {
    alert(reply ? await reply.text() : "The server does not answer.");
    return;
  }
  // Another tab changed the draft meanwhile, so this choice is made again on top of that.
  if (localStorage.getItem(key) !== before && loadDraft()) return submitInPlace(form, button);
  await showMain(reply);
  keepDraft();
  showMarkedCells();
  document.querySelector("[role=alert]")?.scrollIntoView({ block: "nearest" });
}

async function watchRun() {
  while (document.querySelector("[data-running]")) {
    await new Promise((resolve) => setTimeout(resolve, 400));
    await showMain(await fetch(location.href));
  }
  document.querySelector("[autofocus]")?.focus();
}

async function completeProperty(input) {
  const typed = input.value;
  const reply = await fetch(`/properties?${new URLSearchParams({ prefix: typed })}`);
  const found = await reply.json();
  if (input.value === typed) {
    input.list.replaceChildren(...found.map(({ label, value }) => new Option(label, value)));
  }
}

async function tryOperation(form) {
  const fields = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const path = form.getAttribute("action").replace(/{(\w+)}/g, (_, name) => fields.get(name));
  const body = form.querySelector("textarea");
  const post = body && { method: "POST", body: body.value, headers: { "Content-Type": body.dataset.type } };
  const reply = await fetch(`${path}?${fields}`, post ?? {});
  const isJson = reply.headers.get("Content-Type").includes("json");
  const output = form.querySelector("pre");
  output.textContent = isJson ? JSON.stringify(await reply.json(), null, 2) : await reply.text();
  output.hidden = false;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if ("inPlace" in form.dataset && event.submitter?.name !== "download") {
    event.preventDefault();
    submitInPlace(form, event.submitter);
  } else if ("try" in form.dataset) {
    event.preventDefault();
    tryOperation(form);
  }
});

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-discard]")) {
    localStorage.removeItem(rulesBox().dataset.draft);
    location.assign(location.href);
  }
});

document.addEventListener("input", (event) => {
  if (event.target.matches("[list=properties]")) completeProperty(event.target);
  if (event.target.matches("[data-draft]")) keepDraft();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) {
    event.target.form.requestSubmit();
  }
});

addEventListener("storage", loadDraft);

showMarkedCells();
if (loadDraft()) submitInPlace(rulesBox().form);
if (document.querySelector("[data-running]")) watchRun();
