// What the page's parts share. Text only ever enters the page as text nodes.

const PATIENCE_MS = 30000;
export const NOTHING = "background";
export const DOUBLE_TAP_MS = 500;
export const phone = matchMedia("(max-width: 820px)");
export const colours = new Map();
export const $ = (selector, within = document) => within.querySelector(selector);

/** `make("p.note", {title}, ...children)`. A `style` is an object, and `on...` a listener. */
export function make(kind, attributes = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = ["svg", "rect", "polygon"].includes(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...children.filter(Boolean));
  return element;
}

/** Leaves an element alone while `data` stays the same, so that it keeps its focus and what is selected in it. */
export function redraw(element, data, children) {
  const drawn = JSON.stringify(data);
  if (element.drawn !== drawn) element.replaceChildren(...children().filter(Boolean));
  element.drawn = drawn;
}

/** From the origin, since an address that holds a password can neither be fetched nor passed on. */
export const addressOf = (path) => new URL(path, location.origin + location.pathname);

/** An error has the `status` and the fields of the server's answer, if there was one. */
async function ask(path, options, patience) {
  const headers = { "X-Requested-With": "skyfuse", ...options.headers };
  let response, text;
  try {
    response = await fetch(addressOf(path), { ...options, headers, signal: AbortSignal.timeout(patience) });
    text = await response.text();
  } catch {
    throw new Error("skyfuse does not answer");
  }
  const answer = response.headers.get("Content-Type") === "application/json" ? JSON.parse(text) : null;
  if (response.ok && answer) return answer;
  const why = answer?.error ?? `the server answered ${response.status} ${response.statusText}`;
  throw Object.assign(new Error(why), answer, { status: response.status });
}

export const get = (name, query = {}, patience = PATIENCE_MS) => ask(`api/${name}?${new URLSearchParams(query)}`, {}, patience);
export const post = (name, body) =>
  ask(`api/${name}`, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) }, PATIENCE_MS);

/** A request that got no answer may have been carried out all the same. */
export const unsaved = (error) => `${error.status ? "Not saved" : "Perhaps not saved"}: ${error.message}`;

export const fileAt = (route, path) => `${route}/${path.split("/").map(encodeURIComponent).join("/")}`;
export const spoken = (label) => (label === NOTHING ? "nothing" : label);
export const tinted = (label) => ({ "--c": colours.get(label) ?? "#94a0ae" });
export const pill = (label, kind = "") => make(`span.label${kind}`, { style: tinted(label) }, spoken(label));
export const percent = (share) => `${Math.round(100 * share)}%`;
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

const formatter = (options) => {
  const { format } = new Intl.DateTimeFormat(undefined, options);
  return (seconds) => format(1000 * seconds);
};
export const day = formatter({ dateStyle: "medium" });
export const clock = formatter({ timeStyle: "medium", hourCycle: "h23" });
export const zonedClock = formatter({ timeStyle: "long", hourCycle: "h23" });
export const moment = (seconds) => (day(seconds) === day(Date.now() / 1000) ? "" : `${day(seconds)}, `) + clock(seconds);

export function lasted(event) {
  const seconds = Math.round(event.end - event.start);
  if (event.state === "open") return "going on";
  return seconds < 120 ? `${seconds}\u00a0s` : `${Math.round(seconds / 60)}\u00a0min`;
}

/** The model's label, and beside it what the review made of it. */
export function verdictOf(event) {
  if (!event.review) return [pill(event.label), ` ${percent(event.confidence)}`];
  const tick = make("span.good", { title: "Reviewed" }, " ✓");
  if (event.review === event.label) return [pill(event.label), tick];
  return [pill(event.review), tick, " ", make("span.note.overruled", {}, event.label)];
}
