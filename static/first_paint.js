// Runs before the first paint, which a module cannot, so that nothing flashes or moves.
document.documentElement.classList.add("script");
try {
  if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
  if (localStorage.recent) document.documentElement.classList.add("regular");
} catch {
  // Storage is blocked: follow the system's theme.
}
