// Bad signal: a request that fails is sent again until it is answered, or a newer one takes its place.
(() => {
  const PATIENCE = 6000;
  const MAX_PAUSE = 8000;
  const BUSY = [408, 429, 502, 503, 504];
  const byId = (id) => document.getElementById(id);
  const ofForm = (ctx) => ctx?.sourceElement?.id === "form";
  const notices = new WeakMap();
  const latest = new WeakMap();
  let unanswered;

  function markStale(ctx, cause) {
    if (ofForm(ctx) && byId("stale")) {
      byId("stale").hidden = false;
      byId("stale").firstElementChild.textContent = `${cause}: these figures are out of date.`;
    } else if (!notices.has(ctx)) {
      const textContent = `${cause}: this is out of date.`;
      notices.set(ctx, Object.assign(document.createElement("p"), { className: "notice", role: "alert", textContent }));
      ctx.target.prepend(notices.get(ctx));
    }
  }

  function pause(milliseconds, signal) {
    return new Promise((resolve) => {
      const wake = () => {
        removeEventListener("online", wake);
        signal.removeEventListener("abort", wake);
        resolve();
      };
      setTimeout(wake, milliseconds);
      addEventListener("online", wake);
      signal.addEventListener("abort", wake);
    });
  }

  async function attempt(address, request, patience) {
    const control = new AbortController();
    const stop = () => control.abort();
    const timer = setTimeout(stop, patience);
    request.signal.addEventListener("abort", stop);
    try {
      const response = await fetch(address, { ...request, signal: control.signal });
      await response.clone().arrayBuffer(); // A reply may stall halfway.
      return BUSY.includes(response.status) ? null : response;
    } catch {
      return null;
    } finally {
      clearTimeout(timer);
      request.signal.removeEventListener("abort", stop);
    }
  }

  async function persist(ctx, address, request) {
    for (let tries = 1; !request.signal.aborted && ctx.target.isConnected; tries++) {
      const response = await attempt(address, request, PATIENCE * Math.min(tries, 5));
      if (response) return response;
      if (request.signal.aborted) break;
      markStale(ctx, "No reply yet, still trying");
      await pause(Math.min(500 * 2 ** tries, MAX_PAUSE) * (0.5 + Math.random() / 2), request.signal);
    }
    throw new DOMException("A newer request took its place", "AbortError");
  }

  // The fields stay in the form, but a button's action would be lost with the request that it was in.
  document.addEventListener("htmx:config:request", ({ detail: { ctx } }) => {
    if (!ofForm(ctx)) return;
    const { body } = ctx.request;
    if (!body.has("do") && unanswered?.action && unanswered.was === body.get("was")) body.set("do", unanswered.action);
    unanswered = { action: body.get("do"), was: body.get("was"), ctx };
  });
  document.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
    if (ctx.request.method !== "GET" || ctx.target === document.body) return;
    // hx-sync orders one element’s requests, but several elements may aim at one target.
    latest.get(ctx.target)?.request.abort();
    latest.set(ctx.target, ctx);
    clearTimeout(ctx.requestTimeout);
    ctx.fetch = (address, request) => persist(ctx, address, request);
  });
  document.addEventListener("htmx:after:request", (event) => {
    const { ctx } = event.detail;
    if (ctx.request.signal.aborted) event.preventDefault();
    else if (unanswered?.ctx === ctx) unanswered = null;
  });
  document.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => notices.get(ctx)?.remove());
  document.addEventListener("htmx:response:error", ({ detail: { ctx } }) => {
    if (ofForm(ctx)) markStale(ctx, `The server refused that change (${ctx.response.status})`);
  });
  // Back leaves the matchup that the tap was meant for.
  addEventListener("popstate", () => {
    if (!unanswered || unanswered.ctx.request.headers["HX-Current-URL"].split("#")[0] === location.href.split("#")[0]) return;
    unanswered.ctx.request.abort();
    unanswered = null;
  });
})();
