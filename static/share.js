// The share dialog. It opens at once with the long link, which needs no server, and then asks for a short one.
(() => {
  const PATIENCE = 10000;
  const byId = (id) => document.getElementById(id);
  const tell = (words) => (byId("share-status").textContent = words);
  let opened;

  async function fetched(address, options) {
    const headers = { "HX-Request-Type": "partial" };
    const response = await fetch(address, { ...options, headers, signal: AbortSignal.timeout(PATIENCE) });
    return new DOMParser().parseFromString(await response.text(), "text/html");
  }

  function show(text, link, ...code) {
    byId("share-link").value = link;
    byId("share-text").value = `${text}\n${link}`;
    byId("share-code").replaceChildren(...code);
  }

  async function open({ href, pathname, search, dataset: { text, home } }) {
    const turn = (opened = {});
    const long = new URL(home + search, location).href;
    show(text, long, "Making a short link…");
    tell("");
    byId("share-sheet").hidden = !navigator.share;
    byId("sharing").showModal();
    try {
      let answer = await fetched(pathname, { method: "POST", body: new URLSearchParams({ query: search.slice(1) }) });
      const refusal = !answer.getElementById("ways") && `No short link. ${answer.querySelector(".notice")?.textContent ?? ""}`;
      if (refusal) answer = await fetched(href);
      if (opened !== turn) return;
      show(text, answer.getElementById("share-link").value, ...answer.getElementById("share-code").childNodes);
      if (refusal) tell(refusal);
    } catch {
      if (opened === turn) show(text, long, "No reply from the server, so no QR code. The long link below works.");
    }
  }

  async function copy(field) {
    try {
      await navigator.clipboard.writeText(field.value);
      tell("Copied.");
    } catch {
      // Plain HTTP has no clipboard interface.
      field.focus();
      field.select();
      tell(document.execCommand("copy") ? "Copied." : "It is selected: copy it from the menu.");
    }
  }

  function send() {
    const lines = byId("share-text").value.split("\n");
    navigator.share({ title: lines[0], text: lines.slice(0, -1).join("\n"), url: byId("share-link").value })
      .catch((error) => error.name === "AbortError" || tell("The share sheet would not open. Copy the link instead."));
  }

  document.addEventListener("click", (event) => {
    const target = event.target.closest("#share, #share-sheet, [data-copy]");
    if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (target.id === "share") open(target);
    else if (target.id === "share-sheet") send();
    else copy(byId(target.dataset.copy));
  });
  if (byId("share-sheet")) byId("share-sheet").hidden = !navigator.share;
})();
