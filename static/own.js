// The browser remembers the own units that it has opened in localStorage.own, latest first: [{id, name}].
(() => {
  const MAX_REMEMBERED = 30;
  let units = [];
  try {
    units = JSON.parse(localStorage.own || "[]").filter((unit) => /^own\/[0-9a-f]+$/.test(unit?.id));
  } catch {
    // Nothing is remembered yet.
  }

  const opened = document.getElementById("own-unit")?.dataset;
  if (opened) {
    const others = units.filter((unit) => unit.id !== opened.id);
    try {
      localStorage.own = JSON.stringify([{ id: opened.id, name: opened.name }, ...others].slice(0, MAX_REMEMBERED));
    } catch {
      // Storage is blocked: the link still works.
    }
  }

  const list = document.getElementById("own-units");
  for (const unit of list ? units : []) {
    list.hidden = false;
    list.append(Object.assign(document.createElement("a"), { href: `${list.dataset.pages}/${unit.id}`, textContent: unit.name }));
  }
})();
