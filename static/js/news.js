// Asks a stored game for news every few seconds, while the page is in view.
import { send } from "./send.js";

const EVERY = 2500;

// `address` gives where to ask, or nothing for not now.
export function onNews(address, then) {
  let asking = false;
  async function ask() {
    const asked = address();
    if (asking || document.hidden || !asked) return;
    asking = true;
    const response = await send(asked, { tries: 1 });
    document.documentElement.classList.toggle("no-news", !response);
    if (response?.status === 200 && asked === address()) await then();
    asking = false;
  }
  setInterval(ask, EVERY);
  addEventListener("pageshow", ask);
  addEventListener("online", ask);
  document.addEventListener("visibilitychange", ask);
}
