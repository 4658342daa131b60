// What the page's parts share. Text only ever enters the page as text nodes.

export const NOTHING = "background";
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

async function ask(path, options) {
  // From the origin, since an address that holds a password cannot be fetched.
  const response = await fetch(new URL(path, location.origin + location.pathname), options);
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export const get = (name, query = {}) => ask(`api/${name}?${new URLSearchParams(query)}`);
export const post = (name, body) =>
  ask(`api/${name}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });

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
