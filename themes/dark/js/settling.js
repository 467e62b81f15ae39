// Rounds out of sight have only an estimated height, so a jump's target moves as they are laid out.
let journey = 0;

// Repeats `scroll` over the next frames, unless another jump or the reader takes over.
function whileLayoutSettles(scroll) {
  const ticket = ++journey;
  let frames = 4;
  const repeat = () => {
    if (ticket !== journey) return;
    scroll();
    if (frames--) requestAnimationFrame(repeat);
  };
  repeat();
}

for (const name of ["wheel", "touchmove", "pointerdown"]) addEventListener(name, () => journey++, { passive: true });
