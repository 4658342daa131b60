// Teaches the reviewed events, shows the verdict, and changes the model in use.

import { $, counted, make, post } from "./common.js";

const dialog = $("#teaching");
let drawn;

function outcome(teaching) {
  const log = teaching.log && make("pre", {}, teaching.log);
  if (teaching.state === "running") return [make("p", {}, "Teaching. You can go on reviewing meanwhile."), make("progress")];
  if (teaching.state === "failed") return [make("p.alert", {}, "Nothing was taught."), log];
  if (teaching.state !== "done") return [];
  const cells = (kind, first, ...rest) => make("tr", {}, make("th", {}, first), ...rest.map((text) => make(kind, {}, `${text}`)));
  const row = (title, name) => cells("td", title, teaching.before[name], teaching.after[name]);
  const heading = cells("th", `On ${counted(teaching.examples, "example")}, held out`, "before", "after");
  const [forgotten, advice] = teaching.verdict.split("\n").slice(-2);
  return [
    log,
    make("table", {}, heading, row("False alarms", "false_alarms"), row("Misses", "misses")),
    make("p.note", {}, forgotten),
    make(teaching.recommended ? "p.good" : "p.alert", {}, make("b", {}, advice)),
  ];
}

export function showTeaching({ teaching, models, reviewed }) {
  $("#material").textContent = reviewed
    ? `It learns from the clips of ${counted(reviewed, "reviewed event")}. Nothing changes until you use the new model.`
    : "Review some events first. About a dozen of one kind are enough.";
  $("#in-use").textContent = models[0] + (models[1] ? `, and before it ${models[1]}` : "");
  $("#back").hidden = !models[1];
  $("#use").hidden = !teaching.recommended;
  $("#teach").disabled = !reviewed || teaching.state === "running";
  $("#teach").classList.toggle("main", !teaching.recommended);
  $("#open-teaching").textContent = teaching.state === "running" ? "Teaching…" : teaching.state === "done" ? "Verdict…" : "Teach…";
  if (drawn !== JSON.stringify(teaching)) $("#outcome").replaceChildren(...outcome(teaching).filter(Boolean));
  drawn = JSON.stringify(teaching);
}

export function offerTeaching(refresh) {
  $("#open-teaching").addEventListener("click", () => (dialog.showModal(), refresh()));
  for (const action of ["teach", "use", "back"]) {
    $(`#${action}`).addEventListener("click", async ({ target }) => {
      target.disabled = true;
      $(":scope > .alert", dialog).textContent = await post("model", { action }).then(() => "", (error) => error.message);
      target.disabled = false;
      refresh();
    });
  }
}
