// Judging by keyboard, without leaving the page. Every button also works as a plain form.
"use strict";

const cards = () => [...document.querySelectorAll(".addition")];
const currentCard = () => document.activeElement.closest(".addition");

// Each tab undoes its own decisions, and never another's.
const steps = {
  all: () => JSON.parse(sessionStorage.getItem("decided") ?? "[]"),
  push(step) { sessionStorage.setItem("decided", JSON.stringify([...this.all().slice(-99), step])); },
  pop() {
    const all = this.all();
    sessionStorage.setItem("decided", JSON.stringify(all.slice(0, -1)));
    return all.at(-1);
  },
};

function tell(text, isProblem = false) {
  const line = document.querySelector("#told");
  line.textContent = text;
  line.classList.toggle("failed", isProblem);
}

function focusCard(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

async function post(body) {
  const marks = [...document.querySelectorAll("[data-mark]")];
  for (const mark of marks) body.append("shown", mark.dataset.mark);
  const options = { method: "POST", body, headers: { Accept: "application/json" } };
  const reply = await fetch("/decide", options).catch(() => null);
  if (!reply?.ok) throw new Error(reply ? await reply.text() : "the server does not answer");
  const answer = await reply.json();
  const fresh = new DOMParser().parseFromString(answer.marks, "text/html");
  for (const mark of fresh.querySelectorAll("[data-mark]")) {
    const old = marks.find((one) => one.dataset.mark === mark.dataset.mark);
    if (old.contains(document.activeElement)) focusCard(old.closest(".addition"));
    old.replaceWith(mark);
  }
  document.querySelector("#waiting").replaceWith(fresh.querySelector("#waiting"));
  tell(answer.told);
  return answer;
}

// Keys come faster than replies, so decisions wait their turn.
let turn = Promise.resolve();
let unsent = 0;

function inTurn(action, card) {
  unsent += 1;
  turn = turn
    .then(action)
    .then(() => card?.classList.remove("unsaved"))
    .catch((error) => {
      card?.classList.add("unsaved");
      tell(`Not saved: ${error.message}`, true);
    })
    .finally(() => { unsent -= 1; });
}

function decide(form, button) {
  const body = new URLSearchParams(new FormData(form, button));
  const card = form.closest(".addition");
  inTurn(async () => {
    const { made } = await post(body);
    if (made.length) steps.push({ ids: made, page: location.href, card: cards().indexOf(card) });
    if (form.closest("details")) {
      form.closest("details").open = false;
      focusCard(card);
    }
  }, card);
}

function undo() {
  inTurn(async () => {
    const step = steps.all().at(-1);
    if (!step) return tell("This tab has nothing to undo.");
    await post(new URLSearchParams({ undo: step.ids.join(" ") }));
    steps.pop();
    if (step.page === location.href) focusCard(cards()[step.card]);
  });
}

function move(by) {
  const all = cards();
  const next = all[currentCard() ? all.indexOf(currentCard()) + by : 0];
  if (next) focusCard(next);
  return next;
}

function press(key) {
  const scope = key === "A" || key === "R" ? document : currentCard() ?? document.querySelector(".single");
  const control = scope?.querySelector(`[data-key="${key}"]`);
  if (!control) return false;
  control.click();
  if (key === "c") control.parentElement.querySelector("[name=typed]").focus();
  if (key === "a" || key === "r") move(1);
  return true;
}

function turnPage(relation) {
  const link = document.querySelector(`a[rel=${relation}]`);
  if (link) turn.then(() => link.click());
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Escape" && target.closest("details.correct")) {
    target.closest("details").open = false;
    return focusCard(target.closest(".addition"));
  }
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, textarea, select")) return;
  if (key === "j" || key === "k") {
    if (!move(key === "j" ? 1 : -1) && !event.repeat) turnPage(key === "j" ? "next" : "prev");
  } else if (event.repeat) return;
  else if (key === "u" && document.querySelector("[data-decide]") && document.querySelector("#told")) undo();
  else if (key === "Enter" ? !(target.matches(".addition") && press(key)) : !/^[arcgAR]$/.test(key) || !press(key)) return;
  event.preventDefault();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if ("decide" in form.dataset) {
    event.preventDefault();
    decide(form, event.submitter);
  } else if (unsent) {
    event.preventDefault();
    turn.then(() => form.requestSubmit(event.submitter));
  }
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-filter] select")) event.target.form.requestSubmit();
});

addEventListener("beforeunload", (event) => unsent && event.preventDefault());
cards()[0]?.focus({ preventScroll: true });
