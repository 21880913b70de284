// The − and + buttons beside a number field or a select.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("button[data-step]");
  if (!button) return;
  const field = button.parentElement.querySelector("input, select");
  const by = Number(button.dataset.step);
  const before = field.value;
  if (field.options) field.selectedIndex = Math.max(0, Math.min(field.length - 1, field.selectedIndex + by));
  else field.stepUp(by);
  if (field.value !== before) field.dispatchEvent(new Event("change", { bubbles: true }));
});
