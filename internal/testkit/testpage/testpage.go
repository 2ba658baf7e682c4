// Package testpage uses urltrack's own pages in Chromium, as a reader would.
package testpage

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/urltrack/urltrack/internal/testkit/testbrowser"
)

// patience is how long a step may take on a busy machine.
const patience = time.Minute

// A Tab is a browser tab. Its methods end the test if they fail.
type Tab struct {
	t   testing.TB
	ctx context.Context
}

// New starts a browser at desktop size, or skips the test if there is none.
func New(t testing.TB) Tab {
	t.Helper()
	tab := Tab{t, testbrowser.New(t)}
	tab.Look(desktop)
	return tab
}

// In returns the tab for use in a subtest.
func (tab Tab) In(t testing.TB) Tab { return Tab{t, tab.ctx} }

// Do runs chromedp's actions.
func (tab Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	tab.t.Helper()
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	tab.must(chromedp.Do(ctx, steps...))
}

func (tab Tab) must(err error) {
	tab.t.Helper()
	if err != nil {
		tab.t.Fatal(err)
	}
}

// Open loads a URL, or a file by its path.
func (tab Tab) Open(address string) {
	tab.t.Helper()
	if filepath.IsAbs(address) {
		address = "file:///" + strings.TrimPrefix(filepath.ToSlash(address), "/")
	}
	tab.Do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
}

// AllowScripts says whether the pages that are opened next may run their scripts.
func (tab Tab) AllowScripts(allow bool) {
	tab.t.Helper()
	_, err := chromedp.Call(tab.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !allow})
	tab.must(err)
}

func (tab Tab) evaluate(expression string) (string, error) {
	ctx, cancel := context.WithTimeout(tab.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")"))
}

// Eval returns the value of a JavaScript expression, as text.
func (tab Tab) Eval(expression string) string {
	tab.t.Helper()
	value, err := tab.evaluate(expression)
	tab.must(err)
	return value
}

// Until waits for an expression to be true of a loaded page, through any navigation.
func (tab Tab) Until(expression string) {
	tab.t.Helper()
	for start := time.Now(); ; time.Sleep(25 * time.Millisecond) {
		if value, _ := tab.evaluate(`document.readyState == "complete" && !!(` + expression + ")"); value == "true" {
			return
		}
		if time.Since(start) > patience {
			tab.t.Fatalf("never true: %s\nThe page at %s says:\n%.3000s", expression, tab.Eval("location"), tab.Text("body"))
		}
	}
}

// visible is an expression for the elements that match a selector, and are neither hidden nor folded away.
func visible(selector string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].filter(e => e.checkVisibility())", selector)
}

func textOf(selector string) string {
	return visible(selector) + `.map(e => (e.innerText || e.textContent).replace(/\s+/g, " ").trim()).join("\n")`
}

// Text returns the text of the visible elements that match a selector, a line for each.
func (tab Tab) Text(selector string) string {
	tab.t.Helper()
	tab.Until(parsed)
	return tab.Eval(textOf(selector))
}

// Count returns how many visible elements match a selector.
func (tab Tab) Count(selector string) int {
	tab.t.Helper()
	tab.Until(parsed)
	n, err := strconv.Atoi(tab.Eval(visible(selector) + ".length"))
	tab.must(err)
	return n
}

// parsed is true once the browser has read the whole page. It shows a long one before that.
const parsed = `document.readyState != "loading"`

// Shows waits until the visible elements that match a selector hold each of the texts.
func (tab Tab) Shows(selector string, texts ...string) {
	tab.t.Helper()
	for _, text := range texts {
		tab.Until(fmt.Sprintf("%s.includes(%q)", textOf(selector), text))
	}
}

// InView waits until the top of the first element that matches a selector is on the screen, uncovered.
func (tab Tab) InView(selector string) {
	tab.t.Helper()
	tab.Until(visible(selector) + `.slice(0, 1).some(e => {
		const box = e.getBoundingClientRect();
		return e.contains(document.elementFromPoint(box.left + box.width / 2, box.top + 4));
	})`)
}

// Click clicks the first visible element that matches a selector and holds a text.
func (tab Tab) Click(selector, text string) {
	tab.t.Helper()
	element := fmt.Sprintf("%s.find(e => e.textContent.includes(%q))", visible(selector), text)
	tab.Until(element)
	var x, y float64
	_, err := fmt.Sscan(tab.Eval(`(e => {
		e.scrollIntoView({block: "center"});
		const box = e.getClientRects()[0];
		return box.left + Math.min(box.width / 2, 6) + " " + (box.top + box.height / 2);
	})(`+element+")"), &x, &y)
	tab.must(err)
	tab.Do(chromedp.MouseClickXY(x, y))
}

// Type replaces the text of a field.
func (tab Tab) Type(selector, text string) {
	tab.t.Helper()
	tab.Eval(fmt.Sprintf("(e => (e.focus(), e.select()))(document.querySelector(%q))", selector))
	tab.Do(chromedp.KeyEvent("\b" + text))
}

// A Look is a size of screen and a theme.
type Look struct {
	Name          string
	Width, Height int64
	Scheme        string
}

var desktop = Look{"desktop", 1280, 800, "light"}

// Looks are those in which every page is tested.
var Looks = []Look{{"phone", 390, 720, "dark"}, {"phone", 390, 720, "light"}, {"desktop", 1280, 800, "dark"}, desktop}

// Look sets the tab's size and theme.
func (tab Tab) Look(l Look) {
	tab.t.Helper()
	tab.Do(chromedp.EmulateViewport(l.Width, l.Height))
	_, err := chromedp.Call(tab.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: l.Scheme}},
	})
	tab.must(err)
}

// faults is an expression for what is wrong with how a page looks.
const faults = `(() => {
	const canvas = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
	const light = (...layers) => {
		for (const colour of layers) { canvas.fillStyle = colour; canvas.fillRect(0, 0, 1, 1); }
		const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(c => ((c / 255 + .055) / 1.055) ** 2.4);
		return .2126 * r + .7152 * g + .0722 * b + .05;
	};
	const behind = e => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : ["#808080"];
	const faults = new Set(), dark = matchMedia("(prefers-color-scheme: dark)").matches;
	if (document.documentElement.scrollWidth > innerWidth) faults.add("the page is wider than the screen");
	const visible = [...document.querySelectorAll("body, body *")].filter(e => e.checkVisibility({contentVisibilityAuto: true}));
	for (const e of visible.slice(0, 1500)) {
		const style = getComputedStyle(e), box = e.getBoundingClientRect(), name = e.localName + "." + e.classList;
		const back = light(...behind(e)), front = light(style.color);
		if (e.localName == "iframe" || /auto|scroll/.test(style.overflow)) faults.add(name + " scrolls by itself");
		if (box.right > innerWidth + 1) faults.add(name + " is off the screen");
		if (box.width * box.height > 20000 && dark != back < .3) faults.add(name + " has the wrong theme");
		const hasText = [...e.childNodes].some(n => n.nodeType == Node.TEXT_NODE && n.data.trim());
		if (hasText && Math.max(back / front, front / back) < 4.5) faults.add(name + " has too little contrast");
	}
	for (const a of document.querySelectorAll("a[href^='#']")) {
		if (!document.getElementById(a.hash.slice(1))) faults.add(a.hash + " leads nowhere");
	}
	return [...faults].join("; ");
})()`

// InEveryLook checks in each of the Looks that the page fits the screen, follows
// the theme, has enough contrast, hides nothing in a scroll box and has no dead
// anchor. If URLTRACK_SCREENSHOTS names a folder, it saves pictures there.
func (tab Tab) InEveryLook(name string) {
	tab.t.Helper()
	for _, l := range Looks {
		tab.Look(l)
		if found := tab.Eval(faults); found != "" {
			tab.t.Errorf("%s, on a %s %s: %s", name, l.Scheme, l.Name, found)
		}
		if dir := os.Getenv("URLTRACK_SCREENSHOTS"); dir != "" {
			tab.Do(chromedp.EmulateViewport(l.Width, 2*l.Height), chromedp.Sleep(200*time.Millisecond))
			picture, err := chromedp.Run(tab.ctx, chromedp.CaptureScreenshot())
			tab.must(err)
			tab.must(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%s-%s.png", name, l.Name, l.Scheme)), picture, 0o666))
			tab.Look(l)
		}
	}
}
