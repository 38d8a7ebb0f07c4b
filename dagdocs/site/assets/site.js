// Runs `start(root)` for each matching element, also on pages that Material's instant navigation brings in.
const onEach = (selector, start) => {
  const scan = () => {
    for (const root of document.querySelectorAll(`${selector}:not(.dd-ready)`)) {
      start(root);
      root.classList.add("dd-ready");
    }
  };
  const begin = () => (window.document$ ? window.document$.subscribe(scan) : scan());
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", begin);
  else begin();
};

// Runs `react()` when the address changes without a new page, for as long as `root` is shown.
const onAddress = (root, react) => {
  const path = location.pathname;
  const listening = new AbortController();
  const check = () => {
    if (!root.isConnected) listening.abort();
    else if (location.pathname === path) react();
  };
  // Instant navigation follows a link to the same page without any event, and ignores a change of query.
  const follow = (event) => {
    const link = event.target.closest?.("a[href]");
    if (link?.pathname !== path || location.pathname !== path || event.ctrlKey || event.metaKey) return;
    if (link.search !== location.search) {
      event.preventDefault();
      event.stopPropagation();
      history.pushState(null, "", link.href);
    }
    setTimeout(check);
  };
  addEventListener("click", follow, { capture: true, signal: listening.signal });
  addEventListener("popstate", check, { signal: listening.signal });
};

// Text as filters compare it: without case and accents.
const simplified = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
const words = (text) => simplified(text).split(/\s+/).filter(Boolean);
const hasAll = (text, wanted) => wanted.every((word) => text.includes(word));

// Puts the pairs that have a value into the address, with no new entry in the history.
const setQuery = (pairs) => {
  const address = new URL(location);
  address.search = new URLSearchParams(pairs.filter(([, value]) => value));
  history.replaceState(history.state, "", address);
};

// Hides the elements that lack what is typed, and counts the rest in the line below the box. Gives that step.
const filterWith = (input, elements, textOf) => {
  const narrow = () => {
    const wanted = words(input.value);
    for (const element of elements) element.hidden = !hasAll(simplified(textOf(element)), wanted);
    const left = elements.filter((element) => !element.hidden).length;
    const status = left ? `${left} of ${elements.length}` : `Nothing here matches “${input.value.trim()}”.`;
    input.nextElementSibling.textContent = wanted.length ? status : "";
  };
  input.addEventListener("input", narrow);
  return narrow;
};

onEach(".dd-page", (page) => {
  const tabs = page.querySelector(".dd-tabs");
  const current = tabs?.querySelector("[aria-current]");
  if (current) tabs.scrollLeft = current.offsetLeft - tabs.offsetLeft - tabs.clientWidth / 3;
});

// A long README shows only its beginning, until the reader asks for the rest.
onEach(".dd-readme[open]:has(> button)", (readme) => {
  const [text, button] = readme.querySelectorAll(":scope > :is(div, button)");
  const clip = (clipped) => {
    text.classList.toggle("dd-clipped", clipped);
    button.hidden = !clipped;
  };
  clip(text.offsetHeight > 480 && location.hash !== encodeURI(`#${text.id}`));
  button.addEventListener("click", () => clip(false));
  text.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && clip(false));
});

onEach(".dd-index", (index) => {
  const entries = [...index.querySelectorAll("details")];
  filterWith(index.querySelector("input"), entries, (entry) => entry.querySelector("summary").textContent);
  const reveal = () => {
    const named = entries.find((entry) => encodeURI(`#${entry.id}`) === location.hash);
    index.querySelector(".dd-named")?.classList.remove("dd-named");
    if (named) Object.assign(named, { open: true, hidden: false }).classList.add("dd-named");
  };
  reveal();
  onAddress(index, reveal);
});
