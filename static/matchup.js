// What the matchup form gains from a script. It works without one.
(() => {
  const MAX_RECENT = 12;

  function stored(key) {
    try {
      return JSON.parse(localStorage[key] || "[]");
    } catch {
      return [];
    }
  }

  function remember(unit) {
    try {
      const others = stored("recent").filter((each) => each !== unit);
      localStorage.recent = JSON.stringify([unit, ...others].slice(0, MAX_RECENT));
    } catch {
      // Storage is blocked: the picker just has no memory.
    }
  }

  function step(button) {
    const field = button.parentElement.querySelector("input, select");
    const by = Number(button.dataset.step);
    const before = field.value;
    if (field.options) field.selectedIndex = Math.max(0, Math.min(field.length - 1, field.selectedIndex + by));
    else field.stepUp(by);
    if (field.value !== before) field.dispatchEvent(new Event("change", { bubbles: true }));
  }

  function suggest(picker) {
    picker.querySelector(".search").dispatchEvent(new Event("input"));
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (!button) return;
    if (button.dataset.step) step(button);
    if (button.value.startsWith("pick:")) remember(button.value.split(":")[2]);
    if (/^(pick|plain):/.test(button.value)) button.closest(".picker")?.removeAttribute("open");
  });

  // Searching changes no matchup, and Enter takes the first unit found.
  document.addEventListener("change", (event) => event.target.closest(".search") && event.stopPropagation(), true);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches(".search input")) return;
    event.preventDefault();
    event.target.closest(".picker")?.querySelector(".found button")?.click();
  });
  document.addEventListener("toggle", (event) => {
    if (!event.target.matches(".picker[open]")) return;
    suggest(event.target);
    if (event.target.contains(document.activeElement)) event.target.querySelector("input").focus();
  }, true);
  document.addEventListener("htmx:config:request", (event) => {
    if (!event.target.matches(".search")) return;
    event.detail.ctx.request.body.set("recent", [...stored("recent"), ...stored("own").map((unit) => unit.id), ...stored("listed")].join(","));
  });

  // A morph updates attributes, which a field that has been touched no longer follows.
  document.addEventListener("htmx:after:swap", (event) => {
    const form = document.getElementById("form");
    if (!form || event.detail.ctx.sourceElement !== form) return;
    const typing = document.activeElement.matches("textarea, input:not([type]), [type=search]") && document.activeElement;
    const text = typing && typing.value;
    form.reset();
    if (typing && typing.value !== text) typing.value = text;
    form.querySelectorAll(".picker[open]").forEach(suggest);
    const asking = form.querySelector(".picker[data-asking]:not([open])");
    if (asking) {
      asking.open = true;
      asking.querySelector("input").focus();
    }
  });

  // The announcer stands outside all that is swapped, since a live region that has just arrived says nothing.
  function announce(words) {
    const announcer = document.getElementById("announcer");
    announcer.textContent = "";
    requestAnimationFrame(() => (announcer.textContent = words));
  }

  document.addEventListener("htmx:after:swap", ({ detail: { ctx } }) => {
    if (ctx.response?.status >= 400) return;
    const panel = ctx.target.closest(".panel");
    if (ctx.sourceElement.id === "form") {
      const [units, odds = "", , caveat = ""] = document.getElementById("share")?.dataset.text.split("\n") ?? [];
      if (units) announce(`${odds} ${units}. ${caveat}`);
    } else if (ctx.target.matches(".found")) {
      announce(`${ctx.target.querySelectorAll("button:not([data-forget]), a").length} found.`);
    } else if (panel) {
      const title = panel.closest("details")?.querySelector("summary") ?? document.querySelector("h1");
      announce(`${title.textContent} updated. ${panel.querySelector("p:not(form p)")?.textContent ?? ""}`);
    } else if (ctx.target !== document.body) {
      announce("Results updated.");
    }
  });
})();
