
// The dashboard takes in each new batch, and keeps the reader's view: in place where
// it is served, and by a reload where it is a file. It says when it is out of date.
// It also leads from a batch's page to its neighbour, if the folder has one.
let lookedAt = Date.now(); // for a new batch
let touchedAt = 0;
let serverIsGone = false;

whenReady(() => {
  if (!$("#stale") || goToNeighbour()) return;
  noteFolds();
  const saved = "view " + location.pathname.replace(/[^/]*$/, "");
  const isBack = location.hash == "#resume" || performance.getEntriesByType("navigation")[0]?.type != "navigate";
  if (location.hash == "#resume") history.replaceState(null, "", location.pathname);
  addEventListener("pagehide", () => sessionStorage[saved] = JSON.stringify(readView()));
  try {
    const view = isBack && sessionStorage[saved];
    history.scrollRestoration = "manual";
    if (view) restoreView(JSON.parse(view));
  } catch { /* storage is off, so the browser keeps the place as well as it can */ }

  for (const type of ["keydown", "pointerdown", "wheel", "touchmove"]) {
    addEventListener(type, () => touchedAt = Date.now(), {passive: true});
  }
  const title = document.title;
  showAge(title);
  setInterval(() => showAge(title), 500);
  keepUpToDate();
});

function pace() {
  const {finished, period, took} = $("#stale").dataset;
  return {finished: Number(finished), period: Number(period) || 180_000, took: Number(took)};
}

const isSelecting = () => !getSelection().isCollapsed;

// showAge calls the page out of date only if a look has just found nothing newer.
// While nobody looks, nothing is known of the fetcher.
function showAge(title) {
  const {finished, period, took} = pace();
  const isLate = at => at - finished > 2 * (period + took) + 30_000;
  let text = "";
  if (isSelecting() && isLate(Date.now())) {
    text = "Updates are paused while text is selected.";
  } else if (isLate(lookedAt)) {
    const cause = serverIsGone ? "their server does not answer" : "no batch has finished since";
    text = `Out of date. These figures are ${inWords(Date.now() - finished)} old, and ${cause}.`;
  }
  if ($("#stale").textContent != text) $("#stale").textContent = text;
  $("#stale").hidden = !text;
  document.title = (isLate(lookedAt) ? "Out of date · " : "") + title;
}

// isTimeToLook is true once a batch is due, and then less often the later it is.
function isTimeToLook() {
  const {finished, period} = pace();
  const isFile = location.protocol == "file:";
  const due = Math.min(finished, lookedAt) + period;
  const gap = Math.min(Math.max((lookedAt - finished - period) / 2, isFile ? 2000 : 500), 30_000);
  const stillFor = isFile ? 5000 : 1000;
  return Date.now() >= Math.max(due, lookedAt + gap, touchedAt + stillFor) && !document.hidden && !isSelecting();
}

async function keepUpToDate() {
  for (;;) {
    await new Promise(resolve => setTimeout(resolve, 250));
    if (!isTimeToLook()) continue;
    if (location.protocol == "file:") return location.reload();
    const page = await fetch("", {cache: "no-store", signal: AbortSignal.timeout(30_000)})
      .then(answer => answer.text())
      .then(text => new DOMParser().parseFromString(text, "text/html"))
      .catch(() => null);
    const finished = page?.querySelector("#stale")?.dataset.finished;
    if (finished && finished != $("#stale").dataset.finished) replacePage(page);
    serverIsGone = !finished;
    lookedAt = Date.now();
  }
}

// replacePage swaps all but the filter, in which the reader may be typing.
function replacePage(page) {
  const view = readView(), toolbar = $(".toolbar");
  const parts = [...page.body.children], at = parts.findIndex(part => part.matches(".toolbar"));
  for (const part of [...document.body.children]) if (part != toolbar) part.remove();
  toolbar.before(...parts.slice(0, at));
  toolbar.after(...parts.slice(at + 1));
  const links = parts[at].querySelector("nav");
  if (links) $(".toolbar nav").replaceWith(links);
  Object.assign(document.body.dataset, page.body.dataset);
  rows = undefined;
  unfoldedByFilter = [];
  noteFolds();
  restoreView(view);
}

function inWords(milliseconds) {
  const units = [["days", 864e5], ["hours", 36e5], ["minutes", 6e4]];
  const [name, size] = units.find(([, size]) => milliseconds >= 2 * size) ?? ["seconds", 1e3];
  return `${Math.round(milliseconds / size)} ${name}`;
}

// goToNeighbour reports whether it is leaving for the page that the address asks for.
function goToNeighbour() {
  const [, side, number] = location.hash.match(/^#(before|after)-(\d+)$/) ?? [];
  if (!side) return false;
  const batch = Number(number);
  const ranges = (document.body.dataset.pages.match(/\S+/g) ?? []).map(range => range.split("-").map(Number));
  const [first, last] = side == "after" ? ranges.find(([, last]) => last > batch) ?? [] : ranges.findLast(([first]) => first < batch) ?? [];
  if (first !== undefined) {
    location.replace(`${side == "after" ? Math.max(first, batch + 1) : Math.min(last, batch - 1)}.html`);
    return true;
  }
  history.replaceState(null, "", location.pathname);
  $("#no-page").hidden = false;
  $("#no-page").textContent = side == "after" ? `Batch ${batch} is the latest so far.` : `No batch before ${batch} is kept.`;
  scrollTo(0, 0);
  return false;
}

// An element's name is the same in the next batch's page: the keys of the items
// that hold it, and then its place among the elements of its kind in the last of those.
const itemSelector = "section, [data-key]";
const keyOf = item => item.dataset.key ?? item.id;
const ownedBy = (item, selector) =>
  [...item.querySelectorAll(selector)].filter(e => (e.parentElement.closest(itemSelector) ?? document.body) == item);

function nameOf(element) {
  const keys = [];
  for (let item = element.closest(itemSelector); item; item = item.parentElement.closest(itemSelector)) keys.unshift(keyOf(item));
  if (element.matches(itemSelector)) return {keys};
  return {keys, tag: element.localName, index: ownedBy(element.closest(itemSelector) ?? document.body, element.localName).indexOf(element)};
}

function named({keys, tag, index}) {
  let item = document.body;
  for (const key of keys.map(CSS.escape)) item = item?.querySelector(`section#${key}, [data-key="${key}"]`);
  return item && tag ? ownedBy(item, tag)[index] : item;
}

let unfoldedAtFirst;

function noteFolds() {
  unfoldedAtFirst = new Set(all("details[open]"));
}

// landmarks returns what the reader is looking at, the best first: the item with
// the focus, a card that starts on the screen, and then anything else that is on it.
function landmarks() {
  const top = element => element.getBoundingClientRect().top;
  const inView = element => top(element) < innerHeight && element.getBoundingClientRect().bottom > 0 && element.checkVisibility();
  const cards = all(".cards > *").filter(inView);
  const others = [...all(".list > [data-key]").filter(inView).slice(0, 1), ...all("section").filter(inView)];
  const focused = [document.activeElement.closest("[data-key]")].filter(item => item && inView(item));
  return scrollY == 0 ? [] : [...focused, ...cards.filter(card => top(card) > -1), ...cards, ...others];
}

function readView() {
  const byFilter = new Set(unfoldedByFilter);
  const changed = all("details").filter(fold => !byFilter.has(fold) && fold.open != unfoldedAtFirst.has(fold));
  return {
    filter: $("#filter").value,
    folds: changed.map(fold => [nameOf(fold), fold.open]),
    focus: document.activeElement != document.body && nameOf(document.activeElement),
    landmarks: landmarks().map(element => [nameOf(element), element.getBoundingClientRect().top]),
  };
}

function restoreView(view) {
  for (const [name, open] of view.folds) named(name)?.toggleAttribute("open", open);
  if (($("#filter").value = view.filter)) applyFilter();
  const focus = view.focus && named(view.focus);
  if (focus) {
    if (!focus.checkVisibility()) reveal(focus); // newer events may have pushed it under a fold
    focus.focus({preventScroll: true});
  }
  labelUnfoldButton();
  for (const [name, top] of view.landmarks) {
    const element = named(name);
    if (element?.checkVisibility()) return scrollBy(0, element.getBoundingClientRect().top - top);
  }
}
