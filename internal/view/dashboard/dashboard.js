
// The dashboard reloads when a batch is due, and says when none has come.
// It also leads from a batch's page to its neighbour, if the folder has one.
whenReady(() => {
  if (!document.body.dataset.finished) return;
  goToNeighbour();
  restoreView();
  const finished = Number(document.body.dataset.finished);
  const period = Number(document.body.dataset.period) || 180_000;
  const overdue = () => Date.now() - finished > 2 * period + 30_000;
  const showAge = () => {
    $("#stale").hidden = !overdue();
    $("#age").textContent = inWords(Date.now() - finished);
    document.title = (overdue() ? "Out of date · " : "") + "Dashboard · urltrack";
  };
  showAge();
  setInterval(showAge, 1000);

  let reloadAt = Math.max(Math.min(finished + period, Date.now() + period), Date.now() + (overdue() ? 30_000 : Math.min(period, 10_000)), Date.now() + 2000);
  for (const type of ["keydown", "pointerdown", "wheel", "touchmove"]) {
    addEventListener(type, () => reloadAt = Math.max(reloadAt, Date.now() + 5000), {passive: true});
  }
  setInterval(async () => {
    if (Date.now() < reloadAt || document.hidden || !getSelection().isCollapsed) return;
    reloadAt = Date.now() + 10_000;
    // A server that has gone must not leave the browser's error page in place of this one.
    if (location.protocol != "file:" && !await fetch("", {method: "HEAD", cache: "no-store"}).then(r => r.ok, () => false)) return;
    saveView();
    location.reload();
  }, 500);
});

function inWords(milliseconds) {
  const [name, size] = [["days", 864e5], ["hours", 36e5], ["minutes", 6e4]].find(([, size]) => milliseconds >= 2 * size) ?? ["seconds", 1e3];
  return `${Math.round(milliseconds / size)} ${name}`;
}

function goToNeighbour() {
  const [, side, number] = location.hash.match(/^#(before|after)-(\d+)$/) ?? [];
  if (!side) return;
  const batch = Number(number);
  const ranges = (document.body.dataset.pages.match(/\S+/g) ?? []).map(range => range.split("-").map(Number));
  const [first, last] = side == "after" ? ranges.find(([, last]) => last > batch) ?? [] : ranges.findLast(([first]) => first < batch) ?? [];
  if (first !== undefined) return location.replace(`${side == "after" ? Math.max(first, batch + 1) : Math.min(last, batch - 1)}.html`);
  history.replaceState(null, "", location.pathname);
  $("#no-page").hidden = false;
  $("#no-page").textContent = side == "after" ? `Batch ${batch} is the latest so far.` : `No batch before ${batch} is kept.`;
  scrollTo(0, 0);
}

// foldName is the same for a fold after a reload, though figures in its label have changed.
function foldName(fold) {
  const outer = fold.parentElement.closest("details");
  const label = fold.matches(".cards > *") ? fold.firstChild.firstChild : fold.closest("li")?.firstChild;
  return `${outer ? foldName(outer) : fold.closest("section").id}\n${label?.textContent ?? ""}`;
}

function saveView() {
  const byFilter = new Set(unfoldedByFilter);
  const changed = all("details").filter(fold => !byFilter.has(fold) && fold.open != unfoldedAtFirst.has(fold));
  const folds = Object.fromEntries(changed.map(fold => [foldName(fold), fold.open]));
  history.replaceState({filter: $("#filter").value, typing: document.activeElement == $("#filter"), folds, top: scrollY}, "");
}

let unfoldedAtFirst;

function restoreView() {
  unfoldedAtFirst = new Set(all("details[open]"));
  const view = history.state;
  if (!view) return;
  history.replaceState(null, "");
  if (Object.keys(view.folds).length) {
    for (const fold of all("details")) fold.open = view.folds[foldName(fold)] ?? fold.open;
    labelUnfoldButton();
  }
  if (($("#filter").value = view.filter)) applyFilter();
  if (view.typing) $("#filter").focus({preventScroll: true});
  scrollTo(0, view.top);
}
