// The screen: the one part of the document that a matchup, a game or a plan is shown in.
export const byId = (id) => document.getElementById(id);
export const screen = () => byId("screen");

// The announcer stands outside the screen, since a live region that has just arrived says nothing.
export function announce(words) {
  byId("announcer").textContent = "";
  requestAnimationFrame(() => (byId("announcer").textContent = words));
}

// A morph updates attributes, which a field that has been touched no longer follows.
function resetFields() {
  const typing = document.activeElement?.matches("textarea, input:not([type]), [type=search]") && document.activeElement;
  const { value, selectionStart, selectionEnd } = typing || {};
  for (const form of screen().querySelectorAll("form")) form.reset();
  if (typing && typing.value !== value) Object.assign(typing, { value, selectionStart, selectionEnd });
}

export async function show(html) {
  const before = { ...screen().dataset };
  await window.htmx.swap({ text: html, target: screen(), sourceElement: screen(), swap: "outerMorph" });
  resetFields();
  const { key, view, say } = screen().dataset;
  if (key !== before.key || view !== before.view) scrollTo(0, 0);
  if (say && say !== before.say) announce(say);
  document.dispatchEvent(new CustomEvent("screen:shown", { detail: html }));
}
