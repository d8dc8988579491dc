// The server renders whole pages. This adds keys, and swaps a page's part in place of a reload.

const POLL_MS = 4000;
const root = document.documentElement;
const one = (selector, within = document) => within.querySelector(selector);

function remember(name, value) {
  document.cookie = `elek-${name}=${value}; path=/; max-age=31536000; samesite=lax`;
}

one("#language").addEventListener("change", (event) => {
  remember("language", event.target.value);
  location.reload();
});

one("#theme").addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  remember("theme", root.dataset.theme);
});

function polish(part) {
  for (const time of part.querySelectorAll("time")) {
    const moment = new Date(time.dateTime);
    const year = moment.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    // Chromium has no Kazakh names of months. In numbers, its dates are written as Russian's are.
    const [locale, month] = root.lang === "kk" ? ["ru", "2-digit"] : [root.lang, "short"];
    const form = { year, month, day: "numeric", hour: "2-digit", minute: "2-digit" };
    time.textContent = moment.toLocaleString(locale, form);
  }
  for (const text of part.querySelectorAll(".text")) showMark(text);
}

function showMark(text) {
  text.scrollTop = (one("mark", text)?.offsetTop ?? 0) - 4;
}

function select(post) {
  if (!post?.matches(".post")) return;
  one(".current")?.classList.remove("current");
  post.classList.add("current");
  post.scrollIntoView({ block: "nearest" });
}

// Requests go one at a time and in order, so that an undo takes back the decision before it.
let requests = Promise.resolve();
let open = 0;
let shown = one("#live")?.innerHTML;
let unsaved = false;

function exchange(id, url, body) {
  open += 1;
  requests = requests.then(async () => {
    try {
      const method = body ? "POST" : "GET";
      const response = await fetch(url, { method, body, signal: AbortSignal.timeout(60_000) });
      if (new URL(response.url).pathname === "/login") location.assign("/login");
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      const fresh = page.getElementById(id);
      if (!fresh) throw new Error(`HTTP ${response.status}`);
      if (body) unsaved = false;
      one("#trouble").hidden = !unsaved;
      // An answer is out of date if another key has been pressed since it was asked for.
      if (open === 1) swap(fresh, String(url).includes("/undo"), !body);
    } catch {
      unsaved ||= Boolean(body);
      shown = null;
      one("#trouble").hidden = false;
    }
    open -= 1;
  });
}

function swap(fresh, fromTheTop, isPoll) {
  if (isPoll && (fresh.innerHTML === shown || !getSelection().isCollapsed)) return;
  shown = fresh.innerHTML;
  // A card that stays is the same element, so that it keeps its scrolling and a finger on it.
  const current = fromTheTop ? null : one(".current");
  const kept = current && one(`#${CSS.escape(current.id)}`, fresh);
  const scrolled = kept && one(".text", current).scrollTop;
  if (kept) {
    one(".current", fresh).classList.remove("current");
    kept.replaceWith(current);
  }
  document.getElementById(fresh.id).replaceWith(fresh);
  polish(fresh);
  if (kept) one(".text", current).scrollTop = scrolled;
  if (fromTheTop) select(one(".current"));
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.swap) return;
  event.preventDefault();
  const body = new URLSearchParams(new FormData(form, event.submitter));
  exchange(form.dataset.swap, event.submitter?.getAttribute("formaction") ?? form.action, body);
  const post = form.closest(".post");
  if (post) {
    select(one(".current + .post") ?? post.previousElementSibling);
    post.remove();
  }
});

document.addEventListener("click", (event) => select(event.target.closest(".post:not(.current)")));

// By the key's place and not its letter, so that they work in a Cyrillic layout too.
document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input, select, textarea");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = (event.shiftKey ? "Shift+" : "") + event.code;
  if (key === "KeyJ") select(one(".current")?.nextElementSibling);
  if (key === "KeyK") select(one(".current")?.previousElementSibling);
  if (!event.repeat) one(`:is(.current, #status) [data-key="${key}"]`)?.click();
});

if (one("#live")) {
  setInterval(() => open || document.hidden || exchange("live", location.href), POLL_MS);
}

// A link may carry the token after "#", which a browser sends to no server.
const login = one("#login");
const given = new URLSearchParams(location.hash.slice(1));
if (login && given.has("key")) {
  history.replaceState(null, "", location.pathname);
  login.elements.token.value = given.get("key");
  login.elements.name.value = given.get("name") ?? "";
  if (given.has("name")) login.submit();
}

polish(document);
