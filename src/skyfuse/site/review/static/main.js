// Keeps the page up to date.

import { $, colours, counted, get, phone } from "./common.js";
import { showEvent } from "./detail.js";
import { offerNames } from "./filters.js";
import "./input.js";
import { list, load, readAddress } from "./list.js";
import { offerLabels, showActions } from "./marking.js";
import { drawRows } from "./rows.js";
import { showSources } from "./sources.js";
import { offerTeaching, showTeaching } from "./teaching.js";
import { showListFault, showOffline, showWarnings } from "./warnings.js";

const EVERY_MS = 2000;
const HUNG_MS = 4000;
let state, heard, named;
let asked = 0;
let isLearning = false;

function draw() {
  drawRows();
  showEvent(list.reading || !phone.matches ? list.current : null, list.missing);
  showActions();
  showListFault(list.fault);
  learnNames();
}

/** Again whenever the model or the counts have changed, or an event has a label that is not known. */
async function learnNames() {
  const unknown = list.events.map((event) => event.review ?? event.label).find((label) => !colours.has(label));
  const cause = JSON.stringify([state?.models[0], state?.reviewed, list.total, unknown]);
  if (named === cause || isLearning) return;
  isLearning = true;
  const names = await get("names").catch(() => null);
  isLearning = false;
  if (!names) return;
  named = cause;
  colours.clear();
  names.labels.forEach(([label, colour]) => colours.set(label, colour));
  offerNames(names);
  offerLabels(names.keys);
  draw();
}

async function refreshState() {
  const own = ++asked;
  const answer = await get("state", {}, HUNG_MS).catch((error) => error);
  if (own !== asked) return;
  if (answer instanceof Error) {
    $("#status").textContent = "No answer";
    showSources(state?.sources ?? [], "unknown");
    return showOffline(answer, heard);
  }
  [state, heard] = [answer, Date.now() / 1000];
  const watching = state.stale ? "No report from the watch" : state.watched ? `Watching ${counted(state.sources.length, "source")}` : "Not watching";
  $("#status").textContent = [watching, state.model].filter(Boolean).join(" · ");
  showSources(state.sources, state.stale ? "unknown" : state.watched ? null : "not watched");
  showWarnings(state);
  showTeaching(state);
}

/** Each by itself, so that a list that waits for the store holds up no warning. */
async function poll(refresh) {
  if (!document.hidden) await refresh().catch(reportError);
  setTimeout(poll, EVERY_MS, refresh);
}

list.addEventListener("change", draw);
phone.addEventListener("change", draw);
document.addEventListener("visibilitychange", () => !document.hidden && (refreshState(), load()));
offerTeaching(refreshState);
poll(refreshState);
readAddress().then(() => setTimeout(poll, EVERY_MS, load));
