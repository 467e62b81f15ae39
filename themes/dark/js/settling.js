// Rounds out of sight have only an estimated height, so a jump's target moves as they are laid out.
let settling = null; // the scroll that is being repeated

// Repeats `scroll` over the next frames, until another jump starts or the reader scrolls or clicks.
export function whileLayoutSettles(scroll) {
  let frames = 4;
  const repeat = () => {
    if (settling !== scroll) return;
    scroll();
    if (frames--) requestAnimationFrame(repeat);
    else settling = null;
  };
  settling = scroll;
  repeat();
}

for (const name of ["wheel", "touchmove", "pointerdown"]) addEventListener(name, () => (settling = null), { passive: true });
