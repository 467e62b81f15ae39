// Plays a reply back at its recorded pace.
import { element, labels } from "./dom.js";

function streamText(stream) {
  if (stream.text) return stream.text;
  const shown = document.getElementById(stream.row).querySelectorAll(".x:not(.result, .note, .steps *, .attachment *)");
  return [...shown].map((holder) => holder.textContent).join("\n");
}

export function replay(button) {
  const footer = button.parentNode;
  if (button.stopReplay) return button.stopReplay();
  const clock = element("small", {});
  const screen = element("pre", { className: "replay", tabIndex: 0 });
  const streams = JSON.parse(button.dataset.streams).map((stream) => ({
    frames: stream.frames,
    length: stream.frames.reduce((sum, value, i) => sum + (i % 2) * value, 0),
    characters: [...streamText(stream)],
    output: screen.appendChild(element("div", { className: stream.kind })),
    next: 0, time: 0, shown: 0,
  }));
  const label = button.textContent;
  const start = performance.now();
  let frame;
  const play = () => {
    const elapsed = performance.now() - start;
    for (const stream of streams) advance(stream, elapsed);
    clock.textContent = ` ${(elapsed / 1000).toFixed(1)} s`;
    screen.scrollTop = screen.scrollHeight;
    if (streams.some((stream) => stream.next < stream.frames.length)) frame = requestAnimationFrame(play);
  };
  button.stopReplay = () => {
    cancelAnimationFrame(frame);
    clock.remove();
    screen.remove();
    Object.assign(button, { textContent: label, stopReplay: null });
  };
  button.textContent = labels.stop;
  footer.append(clock, screen);
  play();
}

// The page's text for a call may differ in length from what was streamed, so each frame reveals a proportional share.
function advance(stream, elapsed) {
  const { frames, characters } = stream;
  const reach = () => Math.round((stream.shown / stream.length) * characters.length);
  const from = reach();
  for (; stream.next < frames.length && stream.time + frames[stream.next] <= elapsed; stream.next += 2) {
    stream.time += frames[stream.next];
    stream.shown += frames[stream.next + 1];
  }
  if (reach() > from) stream.output.append(characters.slice(from, reach()).join(""));
}
