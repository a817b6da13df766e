// Keeps a page up to date for as long as it has an element marked data-live.
"use strict";

(() => {
  const PAUSE_MS = 1500;
  const live = (page) => page.querySelector("[data-live]");

  async function refresh() {
    const response = await fetch(location.href);
    if (!response.ok) return;
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const [shown, fresh] = [live(document), live(page)];
    // The finished page may need scripts that this one has not loaded.
    if (!fresh) return location.reload();
    if (!shown.isEqualNode(fresh)) shown.replaceWith(fresh);
  }

  async function poll() {
    // A request that fails is tried again: the service may be restarting.
    if (!document.hidden) await refresh().catch(() => {});
    setTimeout(poll, PAUSE_MS);
  }

  if (live(document)) setTimeout(poll, PAUSE_MS);
})();
