// One event: its clip with the boxes or the spectrogram, and what each sensor said.

import { $, clock, day, fileAt, get, lasted, make, percent, spoken, tinted, verdictOf } from "./common.js";

const LEAD_S = 1;
const GAP_S = 0.3;
let shown = {};

function boxAt({ boxes }, time) {
  if (time < boxes[0][0] - GAP_S || time > boxes.at(-1)[0] + GAP_S) return null;
  const after = boxes.find(([own]) => own >= time) ?? boxes.at(-1);
  const before = boxes.findLast(([own]) => own <= time) ?? boxes[0];
  const share = (time - before[0]) / (after[0] - before[0] || Infinity);
  return before.slice(1).map((side, index) => side + share * (after[index + 1] - side));
}

function player(event, clip) {
  const late = event.start - clip.start;
  const tracks = event.tracks.filter(({ source }) => source === clip.source);
  const video = make("video", { src: fileAt("media", clip.path), controls: "", playsinline: "", loop: "" });
  const boxes = make("svg");
  const cursor = make("i");
  const sound = make("div.spectrogram", { hidden: "" }, cursor);
  const frame = make("div.player", {}, sound, make("div.screen", {}, video, boxes));

  function draw() {
    if (!video.isConnected) return;
    const [width, height] = tracks[0]?.size ?? [video.videoWidth, video.videoHeight];
    const clear = width / 150; // The line would hide a speck.
    boxes.setAttribute("viewBox", `0 0 ${width} ${height}`);
    boxes.replaceChildren(
      ...tracks.flatMap((track) => {
        const [x, y, w, h] = boxAt(track, video.currentTime - late) ?? [];
        const place = { x: x - clear, y: y - clear, width: w + 2 * clear, height: h + 2 * clear };
        return w ? [make("rect", { ...place, style: tinted(track.label) })] : [];
      }),
    );
    cursor.style.left = `${(100 * video.currentTime) / video.duration}%`;
    requestAnimationFrame(draw);
  }

  video.addEventListener("loadedmetadata", () => {
    const seen = video.videoWidth > 0;
    frame.classList.toggle("sound", !seen);
    if (!seen || event.sensors.includes("audio")) {
      const source = fileAt("spectrogram", clip.path);
      sound.prepend(make("img", { src: source, alt: "Spectrogram", onload: () => (sound.hidden = false) }));
    }
    video.currentTime = Math.max(late - LEAD_S, 0);
    video.muted = seen;
    if (seen) video.play().catch(() => {}); // A browser may want a tap first.
    draw();
  });
  return frame;
}

function media(event) {
  if (!event.clips.length) {
    const why = event.state === "open" ? "Its clip comes when it ends." : "It has no clip, so it cannot be taught.";
    const picture = event.snapshot && make("img", { src: fileAt("media", event.snapshot), alt: "Snapshot" });
    return [picture && make("div.player", {}, picture), make("p.note", {}, why)];
  }
  const place = make("div", {}, player(event, event.clips[0]));
  const choose = (clip) => make("button", { onclick: () => place.replaceChildren(player(event, clip)) }, clip.source);
  return [place, event.clips.length > 1 && make("div.buttons", {}, ...event.clips.map(choose))];
}

function opinions({ said }) {
  const labels = Object.keys(Object.values(said)[0] ?? {});
  const heading = (label) => make("th", {}, make("span.key", { style: tinted(label) }, spoken(label)));
  const cell = (label, share) => make("td.share", { style: { ...tinted(label), "--p": percent(share) } }, percent(share));
  const row = ([sensor, shares]) => make("tr", {}, make("th", {}, sensor), ...labels.map((each) => cell(each, shares[each])));
  const table = make("table", {}, make("tr", {}, make("th"), ...labels.map(heading)), ...Object.entries(said).map(row));
  return labels.length ? [make("h3", {}, "What each sensor said alone"), make("div.said", {}, table)] : [];
}

/** A clip that is playing is left alone. One that is still to come is asked for again. */
export async function showEvent(listed, again = false) {
  const place = $("#event");
  if (!listed) {
    shown = {};
    $("#opinions").replaceChildren();
    return place.replaceChildren(make("p.note.empty", {}, "Choose an event to see its clip."));
  }
  if (shown.id !== listed.id || (again && !shown.clips?.length)) {
    const wanted = (shown = shown.id === listed.id ? shown : { id: listed.id });
    const event = await get("event", { id: listed.id }).catch(() => null);
    if (shown !== wanted) return;
    if (!event) return void (shown = {});
    if (JSON.stringify(event) === JSON.stringify(shown)) return;
    shown = event;
    const when = `${day(event.start)}, ${clock(event.start)} · ${lasted(listed)}`;
    const title = make("div.name", {}, make("h2", {}, event.sky), make("p.note", {}, when));
    const file = event.file ? [make("h3", {}, "From"), make("p.note.name", {}, event.file)] : [];
    place.replaceChildren(make("header", {}, title, make("p.answer")), ...media(event).filter(Boolean));
    $("#opinions").replaceChildren(...opinions(event), ...file);
  }
  if (shown.clips) $(".answer", place).replaceChildren(...verdictOf(listed));
}
