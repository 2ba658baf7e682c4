"use strict";
document.documentElement.classList.add("scripted");
const $ = selector => document.querySelector(selector);
const all = selector => [...document.querySelectorAll(selector)];
const whenReady = action => addEventListener("DOMContentLoaded", action);

// The filter works on the items of each .rows element. An item is found by its
// own label and, except in a tree, by the labels of the items that hold it.
const rowSelector = ".rows > :not(thead, tbody), .rows > tbody > tr";
const mostUnfolded = 3000; // matches; laying out more would freeze the page
let rows;
let unfoldedByFilter = [];

function readRows() {
  const byElement = new Map();
  for (const element of all(rowSelector)) {
    const parent = byElement.get(element.parentElement.closest(rowSelector));
    const label = element.querySelector(":scope > :is(.label, summary, th, thead), :scope > details > summary") ?? element;
    const href = label.querySelector("a[href^=http]")?.href ?? "";
    const inherited = parent && !element.closest(".tree") ? parent.text : "";
    const text = `${inherited} ${label.textContent} ${href}`.toLowerCase();
    byElement.set(element, {element, parent, text, inherited});
  }
  return [...byElement.values()];
}

function applyFilter() {
  const words = $("#filter").value.toLowerCase().match(/\S+/g) ?? [];
  const hasWords = text => words.every(word => text.includes(word));
  for (const fold of unfoldedByFilter.splice(0)) fold.open = false;
  rows ??= readRows();
  const shown = new Set();
  let matches = 0;
  for (const row of rows) {
    if (!hasWords(row.text)) continue;
    if (!hasWords(row.inherited)) matches++;
    for (let r = row; r && !shown.has(r); r = r.parent) shown.add(r);
    if (words.length && matches <= mostUnfolded) unfoldedByFilter.push(...reveal(row.element));
  }
  document.body.classList.toggle("filtered", words.length > 0);
  for (const row of rows) row.element.hidden = !shown.has(row);
  const sections = new Set([...shown].filter(row => !row.parent).map(row => row.element.closest("section")));
  for (const section of all("section")) section.hidden = words.length > 0 && !sections.has(section);
  $("#matches").textContent = !words.length ? "" : matches ? `${matches.toLocaleString("en")} found` : "Nothing matches";
}

// reveal unfolds what holds an element, and returns the folds that it opened.
function reveal(element) {
  const opened = [];
  for (let fold = element; (fold = fold.parentElement.closest("details:not([open])"));) {
    fold.open = true;
    opened.push(fold);
  }
  return opened;
}

// showTarget goes to the element that the address names, even if it is folded or filtered away.
function showTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  if (target.closest("[hidden]")) {
    $("#filter").value = "";
    applyFilter();
  }
  reveal(target);
  target.querySelector(":scope > .more")?.setAttribute("open", "");
  target.scrollIntoView();
}

const foldSelector = "details:not(.aside)";
const allUnfolded = () => !$(foldSelector + ":not([open])");

function labelUnfoldButton() {
  $("#unfold").hidden = !$(foldSelector);
  $("#unfold").textContent = allUnfolded() ? "Fold all" : "Unfold all";
}

// The view is kept for a reader who opens a link and goes Back. A fold is known by its label.
const filterAndFoldsKey = "view " + location.pathname + location.search;
const foldLabel = fold => fold.firstElementChild.textContent;

function keepFilterAndFolds() {
  const open = all("details[open]").filter(fold => !unfoldedByFilter.includes(fold)).map(foldLabel);
  try {
    sessionStorage.setItem(filterAndFoldsKey, JSON.stringify({filter: $("#filter").value, open, scrollY}));
  } catch { /* storage is off or full, so the view starts afresh */ }
}

function restoreFilterAndFolds() {
  let view;
  try {
    view = JSON.parse(sessionStorage.getItem(filterAndFoldsKey));
  } catch { /* likewise */ }
  if (!view) return;
  const open = new Set(view.open);
  for (const fold of all("details")) fold.open = open.has(foldLabel(fold));
  if (($("#filter").value = view.filter)) applyFilter();
  scrollTo(0, view.scrollY);
}

whenReady(() => {
  if (!$("#filter")) return;
  if (!$("#stale")) { // a dashboard, whose content changes, keeps its own view
    addEventListener("pagehide", keepFilterAndFolds);
    if (performance.getEntriesByType("navigation")[0]?.type == "back_forward") restoreFilterAndFolds();
  }
  let typing, toggling;
  $("#filter").oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(applyFilter, 120);
  };
  labelUnfoldButton();
  addEventListener("toggle", () => {
    clearTimeout(toggling);
    toggling = setTimeout(labelUnfoldButton);
  }, true);
  $("#unfold").onclick = () => {
    const unfold = !allUnfolded();
    unfoldedByFilter = [];
    for (const fold of all(foldSelector)) fold.open = unfold || fold.matches(".tree > li > details");
    labelUnfoldButton();
  };
  addEventListener("hashchange", showTarget);
  addEventListener("click", event => { // a second click on a link changes no address
    if (location.hash && event.target.closest("a")?.getAttribute("href") == location.hash) showTarget();
  });
  if (performance.getEntriesByType("navigation")[0]?.type == "navigate") showTarget();
});
