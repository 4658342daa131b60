// Teaches the reviewed events, shows the verdict, and changes the model in use.

import { $, counted, make, post, redraw } from "./common.js";

const dialog = $("#teaching");
const TABLE_LINES = 3;
let refresh;

function outcome(teaching) {
  const log = teaching.log && make("pre", {}, teaching.log);
  if (teaching.state === "running") return [make("p", {}, "Teaching. If a review changes meanwhile, you will need to teach again."), make("progress")];
  if (teaching.state === "failed") return [make("p.alert", {}, "Nothing was taught."), log];
  if (teaching.state === "outdated") return [make("p.alert", {}, `The last verdict no longer holds, since ${teaching.why}. Teach again.`)];
  if (teaching.state !== "done") return [];
  const cells = (kind, first, ...rest) => make("tr", {}, make("th", {}, first), ...rest.map((text) => make(kind, {}, `${text}`)));
  const row = (title, name) => cells("td", title, teaching.before[name], teaching.after[name]);
  const heading = cells("th", `On ${counted(teaching.examples, "example")}, held out`, "before", "after");
  const notes = teaching.verdict.split("\n").slice(TABLE_LINES);
  const advice = notes.pop();
  return [
    log,
    make("table", {}, heading, row("False alarms", "false_alarms"), row("Misses", "misses")),
    ...notes.map((line) => make("p.note", {}, line)),
    make(teaching.recommended ? "p.good" : "p.alert", {}, make("b", {}, advice)),
  ];
}

async function act(button, request) {
  button.disabled = true;
  $("#model-error").textContent = await post("model", request).then(() => "", (error) => error.message);
  button.disabled = false;
  refresh();
}

function setAside({ name, number }) {
  const onclick = ({ target }) => act(target, { action: "again", number });
  return make("p", {}, make("span.name", {}, name), make("button", { onclick }, "Use again"));
}

export function showTeaching({ teaching, model, models, set_aside, refusal, reviewed }) {
  $("#material").textContent = reviewed
    ? `It learns from the clips of ${counted(reviewed, "reviewed event")}. Nothing changes until you use the new model.`
    : "Review some events first. About a dozen of one kind are enough.";
  const [latest, earlier] = models;
  const history = latest === model ? earlier && `, and before it ${earlier}` : latest && !refusal && `, changing to ${latest}`;
  $("#in-use").textContent = (model ?? "Not known") + (history || "");
  $("#refusal").textContent = refusal ?? "";
  $("#back").hidden = !earlier;
  $("#use").hidden = !teaching.recommended;
  $("#teach").disabled = !reviewed || teaching.state === "running";
  $("#teach").classList.toggle("main", !teaching.recommended);
  $("#open-teaching").textContent = teaching.state === "running" ? "Teaching…" : teaching.state === "done" ? "Verdict…" : "Teach…";
  redraw($("#outcome"), teaching, () => outcome(teaching));
  redraw($("#set-aside"), set_aside, () => [set_aside.length && make("h3", {}, "Gone back from"), ...set_aside.map(setAside)]);
}

export function offerTeaching(refreshState) {
  refresh = refreshState;
  $("#open-teaching").addEventListener("click", () => (dialog.showModal(), refresh()));
  for (const action of ["teach", "use", "back"]) $(`#${action}`).addEventListener("click", ({ target }) => act(target, { action }));
}
