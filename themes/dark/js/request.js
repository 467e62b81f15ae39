// Two views of one model call: what was in its request, and its reply at the recorded pace.
let askingButton = null;

function showRequest(button) {
  const reply = button && button !== askingButton && button.closest("article");
  for (const each of main.querySelectorAll(".dimmed, .asking")) each.classList.remove("dimmed", "asking");
  askingButton?.setAttribute("aria-pressed", "false");
  askingButton = reply ? button : null;
  document.getElementById("saw").hidden = !reply;
  if (!reply) return;
  button.setAttribute("aria-pressed", "true");
  reply.classList.add("asking");
  const articles = [...reply.closest(".transcript").querySelectorAll("article")];
  const positions = new Map(articles.map((article, position) => [article.id, position]));
  const now = positions.get(reply.id);
  const ends = pathEnds(reply, positions);
  const replaced = (item) => positions.get(item.dataset.until) <= now;
  articles.forEach((article, position) => {
    const sent = position <= ends.get(branchOf(article)) && !article.matches(".unseen") && !replaced(article);
    if (!sent && article !== reply) article.classList.add("dimmed");
    else for (const row of article.querySelectorAll("[data-until]")) row.classList.toggle("dimmed", replaced(row));
  });
}

function branchOf(article) {
  return article.closest("[data-branch]")?.dataset.branch;
}

// For each branch on the way to a reply, the position of the last message on that way.
function pathEnds(reply, positions) {
  const ends = new Map();
  for (let last = reply; last && !ends.has(branchOf(last)); ) {
    const branch = branchOf(last);
    ends.set(branch, positions.get(last.id));
    const fork = branch && main.querySelector(`[data-branch="${branch}"] .fork`);
    last = fork && document.getElementById(fork.hash.slice(1));
  }
  return ends;
}

function streamText(stream) {
  if (stream.text) return stream.text;
  const shown = document.getElementById(stream.row).querySelectorAll(".x:not(.result, .note, .steps *, .attachment *)");
  return [...shown].map((holder) => holder.textContent).join("\n");
}

function replay(button) {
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

// Arguments are replayed as the page shows them, so a frame's share of the stream is what counts.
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
