// Plays a clip with its boxes or its spectrogram.

import { $, fileAt, make, tinted } from "./common.js";

const LEAD_S = 1;
const MARGIN_S = 0.1;

/** A box moves between detections only within a run. In the gaps between runs there is none. */
function boxAt({ runs }, time) {
  const boxes = runs.find((run) => run[0][0] - MARGIN_S <= time && time <= run.at(-1)[0] + MARGIN_S);
  if (!boxes) return null;
  const after = boxes.find(([own]) => own >= time) ?? boxes.at(-1);
  const before = boxes.findLast(([own]) => own <= time) ?? boxes[0];
  const share = (time - before[0]) / (after[0] - before[0] || Infinity);
  return before.slice(1).map((side, index) => side + share * (after[index + 1] - side));
}

export function togglePlaying() {
  const video = $(".player video");
  if (video?.paused) video.play().catch(() => {});
  else video?.pause();
}

export function toggleFullScreen() {
  if (document.fullscreenElement) document.exitFullscreen();
  else $(".player:not(.sound) .screen")?.requestFullscreen?.();
}

/** `event` gives the event as it is now, and `onLoad` is told the clip's length, or null if it cannot be played. */
export function player(event, clip, onLoad) {
  const video = make("video", { src: fileAt("media", clip.path), controls: "", playsinline: "", loop: "" });
  const boxes = make("svg");
  const cursor = make("i");
  const sound = make("div.spectrogram", { hidden: "" }, cursor);
  const enlarge = document.fullscreenEnabled && make("button.enlarge", { onclick: toggleFullScreen }, "Full screen", make("kbd", {}, "F"));
  const frame = make("div.player", {}, sound, make("div.screen", {}, video, make("div.boxes", {}, boxes), enlarge));

  function draw() {
    if (!video.isConnected) {
      // Or it would keep one of the few connections that a browser makes to a server.
      video.removeAttribute("src");
      return video.load();
    }
    requestAnimationFrame(draw);
    if (!video.readyState) return;
    const tracks = event().tracks.filter(({ source }) => source === clip.source);
    const [width, height] = tracks[0]?.size ?? [video.videoWidth, video.videoHeight];
    const clear = width / 150; // The line would hide a speck.
    boxes.setAttribute("viewBox", `0 0 ${width} ${height}`);
    boxes.replaceChildren(
      ...tracks.flatMap((track) => {
        const [x, y, w, h] = boxAt(track, clip.start + video.currentTime - event().start) ?? [];
        const place = { x: x - clear, y: y - clear, width: w + 2 * clear, height: h + 2 * clear };
        return w ? [make("rect", { ...place, style: tinted(track.label) })] : [];
      }),
    );
    cursor.style.left = `${(100 * video.currentTime) / video.duration}%`;
  }

  video.addEventListener("error", () => video.isConnected && onLoad(null));
  video.addEventListener("loadedmetadata", () => {
    if (!video.isConnected) return;
    const seen = video.videoWidth > 0;
    frame.classList.toggle("sound", !seen);
    if (!seen || event().sensors.includes("audio")) {
      const source = fileAt("spectrogram", clip.path);
      sound.prepend(make("img", { src: source, alt: "Spectrogram", onload: () => (sound.hidden = false) }));
    }
    video.currentTime = Math.max(event().start - clip.start - LEAD_S, 0);
    video.muted = seen;
    if (seen) video.play().catch(() => {}); // A browser may want a tap first.
    onLoad(video.duration);
  });
  requestAnimationFrame(draw);
  return frame;
}

// A browser's own button enlarges the video alone. Only a popover can lie above it then.
document.addEventListener("fullscreenchange", () => {
  const boxes = $(".boxes");
  const isAlone = document.fullscreenElement?.matches("video");
  if (!boxes?.showPopover) return;
  boxes.popover = isAlone ? "manual" : null;
  if (isAlone) boxes.showPopover();
});
