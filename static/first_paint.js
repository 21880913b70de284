// Runs before the first paint, which a module cannot, so that nothing flashes or moves, and no early tap is lost.
{
  const root = document.documentElement;
  root.classList.add("script");
  try {
    if (localStorage.theme) root.dataset.theme = localStorage.theme;
    if (localStorage.recent) root.classList.add("regular");
  } catch {
    // Storage is blocked: follow the system's theme.
  }

  // On a slow link the page can be used before its scripts have come. What they would miss waits for them.
  const loaded = new AbortController();
  const untilLoaded = (type, listener) => addEventListener(type, listener, { capture: true, signal: loaded.signal });
  const early = [];

  const hold = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
    early.push([event.target, new event.constructor(event.type, event)]);
    root.classList.add("behind");
  };

  untilLoaded("input", hold);
  untilLoaded("change", hold);
  // Links and submit buttons work without a script, so they wait only to keep their turn.
  untilLoaded("click", (event) => event.target.closest(early.length ? "a, button" : "button[type=button]:not([popovertarget])") && hold(event));
  // If a script never comes, the page needs the buttons that it has without any.
  untilLoaded("error", ({ target }) => target.localName === "script" && root.classList.remove("script"));

  untilLoaded("DOMContentLoaded", () => {
    loaded.abort();
    if (!early.length) return;
    window.htmx?.process(document.body); // By itself it starts a moment later.
    root.classList.remove("behind");
    for (const [target, event] of early) target.dispatchEvent(event);
  });
}
