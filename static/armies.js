// The browser remembers its armies in localStorage.armies, latest first: [{id, title, units, url}].
(() => {
  const MAX_REMEMBERED = 30;

  function remembered() {
    try {
      return JSON.parse(localStorage.armies || "[]").filter((army) => army?.id && army.url?.startsWith("/"));
    } catch {
      return [];
    }
  }

  function keep(armies) {
    try {
      localStorage.armies = JSON.stringify(armies.slice(0, MAX_REMEMBERED));
    } catch {
      // Storage is off or full. The links still work.
    }
  }

  function remember({ content: id, dataset: { title, units, url } }) {
    const address = new URL(location);
    const replaced = address.searchParams.get("replaces");
    const others = remembered().filter((army) => army.id !== id && army.id !== replaced);
    keep(Number(units) ? [{ id, title, units: Number(units), url }, ...others] : others);
    address.searchParams.delete("replaces");
    // The review screen may be the answer to a form, which a reload would send again.
    history.replaceState(history.state, "", document.getElementById("review") ? url + address.search + address.hash : address);
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function list(section) {
    const rows = remembered().map(({ id, title, units, url }) => {
      const size = element("small", {}, `${units} unit${units === 1 ? "" : "s"}`);
      const forget = element("button", { type: "button", ariaLabel: `Forget ${title}` }, "Forget");
      forget.addEventListener("click", () => {
        keep(remembered().filter((army) => army.id !== id));
        list(section);
      });
      return element("li", {}, element("a", { href: url + location.search }, title, size), forget);
    });
    section.querySelector("ul").replaceChildren(...rows);
    section.hidden = !rows.length;
  }

  async function share(link) {
    try {
      if (navigator.share) return await navigator.share({ url: link.href });
      await navigator.clipboard.writeText(link.href);
      link.textContent = "Link copied";
    } catch (error) {
      if (error.name !== "AbortError") prompt("Copy this link", link.href);
    }
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-share]");
    const step = event.target.closest("button[data-count]");
    if (link) {
      event.preventDefault();
      share(link);
    } else if (step) {
      step.parentElement.querySelector("input").stepUp(Number(step.dataset.count));
    }
  });

  const army = document.querySelector('meta[name="army"]');
  const section = document.getElementById("remembered");
  if (army) remember(army);
  if (section) addEventListener("pageshow", () => list(section));
})();
