// The filtered events, newest first, with the one that is shown and those that are selected.
// The list follows the store. The event that is shown stays until the user leaves it, even if its row goes.

import { get, phone } from "./common.js";
import { filterFields, filterQuery, filters, setFilters } from "./filters.js";

const PAGE = 50;
const MOST_AT_ONCE = 1000;
const isOlder = (a, b) => a.start < b.start || (a.start === b.start && a.id < b.id);
const olderThan = (event) => event && { before_start: event.start, before_id: event.id };
let edition = 0; // An answer to an earlier one is out of date.
let saving = false;
let wanted = PAGE;
let linked = null; // The id in the page's address, until its event has come.

/** It tells of any "change", of a "step", of a choice that the user made ("chosen"), and of selected rows that "left". */
export const list = Object.assign(new EventTarget(), {
  events: [],
  total: null,
  more: false,
  fault: null,
  selected: new Set(),
  current: null,
  seen: null, // The review that `current` had when it was opened, or was given here.
  missing: null, // The id in the page's address, if the store has no such event.
  reading: false, // On a phone, the event covers the list.
});

const tell = (...kinds) => kinds.forEach((kind) => list.dispatchEvent(new Event(kind)));

function setCurrent(event) {
  Object.assign(list, { current: event ?? null, seen: event?.review ?? null, missing: null });
  linked = null;
}

/** Back returns from a filter or an opened event, and not from each step. */
function writeAddress(isNewEntry = false) {
  const event = linked ?? ((list.reading || !phone.matches) && list.current?.id);
  const query = `${new URLSearchParams({ ...filterFields(), ...(event && { event }) })}`;
  const isSame = query === `${new URLSearchParams(location.search)}`;
  if (isSame && history.state?.wanted === wanted) return;
  history[isNewEntry && !isSame ? "pushState" : "replaceState"]({ wanted }, "", query ? `?${query}` : location.pathname);
}

export function readAddress() {
  const fields = new URLSearchParams(location.search);
  const before = JSON.stringify(filterFields());
  setFilters(fields);
  if (before !== JSON.stringify(filterFields())) clear();
  wanted = Math.max(wanted, history.state?.wanted ?? 0);
  const id = fields.get("event");
  setCurrent(list.events.find((event) => event.id === id));
  linked = list.current ? null : id;
  list.reading = Boolean(id);
  list.selected.clear();
  tell("change", "chosen");
  return load();
}

function clear() {
  Object.assign(list, { events: [], total: null, more: false, selected: new Set(), reading: false });
  setCurrent(null);
  wanted = PAGE;
}

async function newest(count) {
  const query = filterQuery();
  const events = new Map();
  let page;
  do {
    const limit = Math.min(count - events.size, MOST_AT_ONCE);
    page = await get("events", { ...query, limit, ...olderThan(page?.events.at(-1)) });
    page.events.forEach((event) => events.set(event.id, event));
  } while (page.more && events.size < count);
  return { ...page, events: [...events.values()] };
}

function take(page, own) {
  // New events push no row off the end.
  const last = list.events.at(-1);
  list.events = page.events.filter((event, index) => index < wanted || (last && !isOlder(event, last)));
  Object.assign(list, { total: page.count, more: page.more || list.events.length < page.events.length, fault: null });
  if (own && own.id === linked) setCurrent(own);
  else if (own && own.id === list.current?.id) list.current = own;
  else if (!list.current && !linked) setCurrent(list.events[0]);
  list.missing = linked;
  const { size } = list.selected;
  const listed = new Set(list.events.map(({ id }) => id));
  list.selected = new Set([...list.selected].filter((id) => listed.has(id)));
  if (list.selected.size < size) tell("left");
  writeAddress();
}

/** Asks again for all that is listed, since any of it may have changed. */
export async function load() {
  const asked = ++edition;
  try {
    const page = await newest(Math.max(wanted, list.events.length + PAGE));
    const id = linked ?? list.current?.id;
    const own = id && (page.events.find((event) => event.id === id) ?? (await get("events", { id })).events[0]);
    if (asked !== edition || saving) return;
    take(page, own);
  } catch (error) {
    if (asked === edition) list.fault = error;
  }
  tell("change");
}

export function showOlder() {
  wanted = list.events.length + PAGE;
  return load();
}

export function open(event) {
  setCurrent(event);
  list.reading = true;
  writeAddress(true);
  tell("change", "chosen");
}

export function close() {
  const wasOpen = list.reading && phone.matches;
  list.reading = false;
  writeAddress(wasOpen);
  selectAll(false);
}

export function show(event) {
  setCurrent(event);
  writeAddress();
  tell("change", "step");
}

/** Resolves to whether there was an event to go to. */
export async function step(by) {
  const from = list.current;
  let next = by > 0 ? list.events.find((each) => !from || isOlder(each, from)) : list.events.findLast((each) => from && isOlder(from, each));
  if (by > 0 && !next && list.more) {
    const page = await get("events", { ...filterQuery(), ...olderThan(from), limit: 1 }).catch(() => null);
    next = page?.events[0];
  }
  if (!next || list.current?.id !== from?.id) return false;
  show(next);
  if (next === list.events.at(-1) && list.more) showOlder();
  return true;
}

export function select(id, fromLast = false) {
  const places = [id, [...list.selected].at(-1)].map((own) => list.events.findIndex((each) => each.id === own));
  if (places[0] < 0) return;
  if (fromLast && places[1] >= 0) {
    list.events.slice(Math.min(...places), Math.max(...places) + 1).forEach((each) => list.selected.add(each.id));
  } else if (!list.selected.delete(id)) list.selected.add(id);
  tell("change", "chosen");
}

export function selectAll(all = !list.selected.size) {
  list.selected = new Set(all ? list.events.map(({ id }) => id) : []);
  tell("change", "chosen");
}

export function deselect(events) {
  events.forEach(({ id }) => list.selected.delete(id));
  tell("change");
}

/** `send` saves reviews and returns them. Meanwhile, the store's answers could be taken for someone else's work. */
export async function relabel(send) {
  saving = true;
  try {
    const answer = await send();
    const { labels } = answer;
    for (const event of [...list.events, list.current]) {
      if (!event || !Object.hasOwn(labels, event.id)) continue;
      event.review = labels[event.id];
      if (event === list.current) list.seen = event.review;
    }
    return answer;
  } finally {
    saving = false;
    tell("change");
    load();
  }
}

filters.addEventListener("change", () => {
  clear();
  writeAddress(true);
  tell("change", "chosen");
  load();
});
addEventListener("popstate", readAddress);
