// Keeps the click id that a Duan link adds to this site's URL, and reports events against it.
(() => {
  const script = document.currentScript;
  if (!(script instanceof HTMLScriptElement)) return;
  const NAME = "duan_id";
  const LIFETIME_MS = 90 * 24 * 3600 * 1000;

  const parts = location.search.slice(1).split("&");
  const others = parts.filter((part) => !part.startsWith(`${NAME}=`));
  const arrived = new URLSearchParams(location.search).getAll(NAME).pop();
  if (arrived) {
    // Left in the address, the id would be shared along with the page.
    const url = new URL(location.href);
    url.search = others.join("&");
    history.replaceState(history.state, "", url);
  }

  /** @returns {string | undefined} */
  function clickId() {
    // A browser may refuse storage. The id then lasts for this page only.
    try {
      const [time, id] = localStorage.getItem(NAME)?.split(" ") ?? [];
      if (Date.now() - Number(time) < LIFETIME_MS) return id;
      localStorage.removeItem(NAME);
    } catch {}
    return arrived;
  }

  /** @param {string} event */
  async function track(event) {
    const id = clickId();
    if (!id) return false;
    const body = JSON.stringify({ click_id: id, event });
    const request = new Request(endpoint, { method: "POST", body, keepalive: true, credentials: "omit" });
    const response = await fetch(request).catch(() => undefined);
    return response?.ok ?? false;
  }

  function fillForms() {
    for (const input of document.querySelectorAll(`input[name=${NAME}]`)) {
      input.setAttribute("value", clickId() ?? "");
    }
  }

  const endpoint = new URL("event", script.src);
  try {
    if (arrived) localStorage.setItem(NAME, `${Date.now()} ${arrived}`);
  } catch {}
  Object.assign(window, { duan: { track, clickId } });
  addEventListener("submit", fillForms, true);
  if (script.dataset.event) track(script.dataset.event);
})();
