// A player's own units in this browser.
// localStorage.own: those that it has opened, latest first, as [{id, name, title, earlier: [ids]}]. The last two may be absent.
// localStorage.ownDrafts: editor forms that are not saved yet, latest first, as [{address, name, html}].
(() => {
  const MAX_REMEMBERED = 30;
  const MAX_DRAFTS = 10;
  const PATIENCE = 15000;
  const byId = (id) => document.getElementById(id);

  function stored(key) {
    try {
      return JSON.parse(localStorage[key] || "[]").filter(Boolean);
    } catch {
      return [];
    }
  }

  function store(key, list) {
    try {
      localStorage[key] = JSON.stringify(list);
      return true;
    } catch {
      return false; // Storage is blocked or full. Links still work.
    }
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  const units = () => stored("own").filter((unit) => /^own\/[0-9a-f]+$/.test(unit.id));
  const versions = (unit) => [unit.id, ...(unit.earlier ?? [])];
  const isListed = (id) => units().some((unit) => unit.id === id);

  // The picker also offers what was picked lately, so an id must leave both lists.
  function forget(ids) {
    store("own", units().filter((unit) => !ids.includes(unit.id)));
    store("recent", stored("recent").filter((id) => !ids.includes(id)));
  }

  function remember({ id, name, title }, earlier = []) {
    const others = units().filter((unit) => unit.id !== id);
    store("own", [{ id, name, title, earlier: earlier.slice(0, MAX_REMEMBERED) }, ...others].slice(0, MAX_REMEMBERED));
  }

  // A row of the same name is replaced too, since the picker could not tell the two apart.
  function rememberSaved(saved, editedId) {
    const holder = units().find((unit) => unit.id === editedId) ?? units().find((unit) => versions(unit).includes(editedId));
    const replaced = units().filter((unit) => unit.id === holder?.id || unit.name === saved.name);
    const earlier = [...new Set(replaced.flatMap(versions))];
    forget(earlier);
    remember(saved, earlier);
  }

  // A removed row stays where it is, so that a slip of the thumb can be undone.
  const removed = new Map();
  document.addEventListener("click", ({ target }) => {
    const button = target.closest("button[data-forget]");
    if (!button) return;
    const { forget: id, title } = button.dataset;
    const removing = button.parentElement.classList.toggle("removed");
    if (removing) {
      removed.set(id, units().find((unit) => unit.id === id) ?? { id, name: title, title });
      forget([id]);
    } else {
      remember(removed.get(id), removed.get(id).earlier);
    }
    button.textContent = removing ? "Undo" : "Remove";
    button.ariaLabel = `${removing ? "Undo removing" : "Remove"} ${title}`;
  });

  function showUnit(opened) {
    const latest = !isListed(opened.id) && units().find((unit) => versions(unit).includes(opened.id));
    if (!latest) return remember(opened, units().find((unit) => unit.id === opened.id)?.earlier);
    const hint = byId("own-earlier");
    hint.hidden = false;
    hint.querySelector("a").href = `${hint.dataset.pages}/${latest.id}`;
    hint.querySelector("button").addEventListener("click", () => {
      remember(opened);
      hint.replaceChildren("The picker now offers this version too.");
    });
  }

  function showRows(section, rows) {
    section.replaceChildren(section.firstElementChild, ...rows);
    section.hidden = !rows.length;
  }

  function showLists() {
    const link = (id, text) => element("a", { href: `${byId("own-units").dataset.pages}/${id}` }, text);
    showRows(byId("own-drafts"), stored("ownDrafts").map(({ address, name }) => element("a", { href: address }, name || "No name yet")));
    showRows(byId("own-units"), units().flatMap(({ id, name, title = `${name} (own unit)`, earlier = [] }) => {
      const remove = element("button", { type: "button", ariaLabel: `Remove ${title}` }, "Remove");
      Object.assign(remove.dataset, { forget: id, title });
      const row = element("div", { className: "removable" }, link(id, title), remove);
      const links = earlier.map((each, place) => link(each, `Version ${earlier.length - place}`));
      return links.length ? [row, element("details", { className: "found" }, element("summary", {}, "Earlier versions"), ...links)] : [row];
    }));
  }

  // The editor posts by fetch, so the page stays when a save fails, and a reload never posts again.
  function startEditor(form) {
    const posted = "posted" in form.dataset;
    if (posted) {
      history.replaceState(null, "", `${form.action}?${new URLSearchParams({ draft: byId("name").value })}`);
      navigator.serviceWorker?.controller?.postMessage({ page: location.href });
    }
    const address = location.pathname + location.search;
    const otherDrafts = () => stored("ownDrafts").filter((draft) => draft.address !== address);
    let unchanged = true;

    // Kept as HTML, since with no signal the server cannot draw the rows that were added.
    function keepDraft() {
      unchanged = false;
      for (const field of form.querySelectorAll("input, textarea, option")) {
        if (field.matches("option")) field.defaultSelected = field.selected;
        else if (field.type === "checkbox") field.defaultChecked = field.checked;
        else field.defaultValue = field.value;
      }
      return store("ownDrafts", [{ address, name: byId("name").value, html: byId("own-fields").innerHTML }, ...otherDrafts()].slice(0, MAX_DRAFTS));
    }

    function say(text) {
      byId("own-status").textContent = text;
      byId("own-status").hidden = !text;
      byId("own-discard").hidden = unchanged;
    }

    async function post(body) {
      const control = new AbortController();
      setTimeout(() => control.abort(), PATIENCE);
      try {
        const response = await fetch(form.action, { method: "POST", body, signal: control.signal });
        return { url: response.url, page: new DOMParser().parseFromString(await response.text(), "text/html") };
      } catch {
        return {};
      }
    }

    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      if (form.inert) return;
      const body = new URLSearchParams(new FormData(form));
      const adding = event.submitter?.name === "add";
      if (adding) body.set("add", event.submitter.value);
      const kept = keepDraft();
      form.inert = true; // What was typed meanwhile would be lost, and a second tap would save twice.
      say(adding ? "Adding…" : "Saving…");
      const { url, page } = await post(body);
      if (page?.getElementById("own-unit")) {
        rememberSaved(page.getElementById("own-unit").dataset, new URLSearchParams(location.search).get("copy"));
        store("ownDrafts", otherDrafts());
        return location.replace(url);
      }
      form.inert = false;
      if (page?.getElementById("own-fields")) {
        byId("own-fields").innerHTML = page.getElementById("own-fields").innerHTML;
        keepDraft();
        say("");
        form.querySelector("[autofocus], #mistakes a")?.focus();
      } else {
        const cause = page?.querySelector("main .notice")?.textContent ?? "No signal.";
        say(`${adding ? "Not added" : "Not saved"}. ${cause} ${kept ? "Your form is kept in this browser" : "Keep this page open"}, and try again.`);
      }
    });
    form.addEventListener("input", keepDraft);
    byId("own-discard").addEventListener("click", () => {
      if (!confirm("Discard the changes that are not saved?")) return;
      store("ownDrafts", otherDrafts());
      location.reload();
    });

    const draft = stored("ownDrafts").find((each) => each.address === address);
    if (posted) {
      keepDraft();
    } else if (draft) {
      byId("own-fields").innerHTML = draft.html;
      unchanged = false;
      say("Not saved yet. This is the form as you left it.");
    }
  }

  if (byId("own-unit")) showUnit(byId("own-unit").dataset);
  if (byId("own-units")) addEventListener("pageshow", showLists);
  if (byId("own-editor")) startEditor(byId("own-editor"));
})();
