// One event: its clips, and what each sensor said.

import { $, addressOf, clock, colours, day, fileAt, get, lasted, make, percent, redraw, spoken, tinted, verdictOf, zonedClock } from "./common.js";
import { player } from "./player.js";

const SLACK_S = 1.5;
let view = {};

const minutes = (seconds) => `${Math.floor(Math.round(seconds) / 60)}:${`${Math.round(seconds) % 60}`.padStart(2, "0")}`;

/** Says so if a clip lacks part of its event. */
function coverage(event, clip, length) {
  if (length === null) return "This clip cannot be played.";
  const whole = event.end - event.start;
  const [from, to] = [Math.max(clip.start - event.start, 0), Math.min(clip.start + length - event.start, whole)];
  if (from < SLACK_S && to > whole - SLACK_S) return "";
  const cut = length > event.longest_clip_s - SLACK_S ? ` Clips are cut at ${minutes(event.longest_clip_s)}.` : "";
  return `This clip shows only ${minutes(from)} to ${minutes(Math.max(to, from))} of the event's ${minutes(whole)}.${cut}`;
}

/** A clip that is playing is left alone when others come. */
function showClips(own, wanted = own.playing) {
  const { event, screen, choices, note } = own;
  const clip = event.clips.find(({ path }) => path === wanted) ?? event.clips[0];
  const isRepeated = ({ source }) => event.clips.filter((each) => each.source === source).length > 1;
  const choice = (each) => {
    const attributes = { onclick: () => showClips(own, each.path), "aria-pressed": each === clip };
    return make("button.name", attributes, each.source, isRepeated(each) && ` ${clock(each.start)}`);
  };
  redraw(choices, [event.clips, clip], () => (event.clips.length > 1 ? event.clips.map(choice) : []));
  screen.hidden = !(clip || event.snapshot);
  if (!clip) {
    const picture = event.snapshot && make("img", { src: fileAt("media", event.snapshot), alt: "Snapshot" });
    redraw(screen, event.snapshot, () => [picture && make("div.player", {}, picture)]);
    note.textContent = event.state === "open" ? "Its clip comes when it ends." : "It has no clip, so it cannot be taught.";
  } else if (clip.path !== own.playing) {
    note.textContent = "";
    redraw(screen, clip.path, () => [player(() => own.event, clip, (length) => (note.textContent = coverage(own.event, clip, length)))]);
  }
  own.playing = clip?.path;
}

function opinions({ said, file }) {
  const labels = Object.keys(Object.values(said)[0] ?? {});
  const heading = (label) => make("th", {}, make("span.key", { style: tinted(label) }, spoken(label)));
  const cell = (label, share) => make("td.share", { style: { ...tinted(label), "--p": percent(share) } }, percent(share));
  const row = ([sensor, shares]) => make("tr", {}, make("th", {}, sensor), ...labels.map((each) => cell(each, shares[each])));
  const table = make("table", {}, make("tr", {}, make("th"), ...labels.map(heading)), ...Object.entries(said).map(row));
  return [
    ...(labels.length ? [make("h3", {}, "What each sensor said alone"), make("div.said", {}, table)] : []),
    ...(file ? [make("h3", {}, "From"), make("p.note.name", {}, file)] : []),
  ];
}

function timeAndId(event) {
  const when = `${day(event.start)}, ${zonedClock(event.start)} · ${lasted(event)} · `;
  const link = make("a", { href: addressOf(`?${new URLSearchParams({ event: event.id })}`), title: "This event's address" }, event.id);
  return [when, link];
}

async function fill(own) {
  try {
    own.event = await get("event", { id: own.id });
  } catch (error) {
    own.edition = null; // To be asked for again.
    if (!own.event) own.note.textContent = `Its clip cannot be shown: ${error.message}`;
    return;
  }
  if (own !== view) return;
  showClips(own);
  $("#opinions").replaceChildren(...opinions(own.event));
}

export const whenShown = () => view.filled;

/** `missing` is an id that was asked for in vain. */
export function showEvent(listed, missing) {
  const place = $("#event");
  if (view.id !== listed?.id) $("#opinions").replaceChildren();
  if (!listed) {
    view = {};
    const text = missing ? `The store has no event ${missing}.` : "Choose an event to see its clip.";
    return redraw(place, [text], () => [make("p.note.empty.name", {}, text)]);
  }
  if (view.id !== listed.id) {
    const parts = { when: "p.note.name", answer: "p.answer", choices: "div.buttons.clips", screen: "div.stage", note: "p.note.coverage" };
    view = { id: listed.id, ...Object.fromEntries(Object.entries(parts).map(([name, kind]) => [name, make(kind)])) };
    const header = make("header", {}, make("h2.name", {}, listed.sky), view.answer, view.when);
    redraw(place, listed.id, () => [header, view.choices, view.screen, view.note]);
  }
  const edition = JSON.stringify({ ...listed, review: null });
  redraw(view.when, edition, () => timeAndId(listed));
  redraw(view.answer, [listed, [...colours]], () => verdictOf(listed));
  if (view.edition !== edition) Object.assign(view, { edition, filled: fill(view) });
}
