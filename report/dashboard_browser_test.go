package report_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testpage"
	"github.com/urltrack/urltrack/report"
)

var fiveTerms = []string{"on sale", "sold out", "tickets", "café", `re:\$\d+`}

// threeShops has a steady 1 and a steady 12, a step from 11 to 13, a price that
// falls, a site that is down for three batches, and one that is down now.
func threeShops() []urltrack.Batch {
	batches := watch(30, 3, fiveTerms, func(batch, site, term int) int {
		switch {
		case site == 1 && 20 <= batch && batch < 23, site == 2 && batch >= 28:
			return down
		case term == 2:
			return 11 + 2*min(batch/(30-9*site), 1)
		case term == 3:
			return batch / 12 * site
		}
		return []int{1, 12, 0, 0, 1}[term]
	})
	r := &batches[29].Results[0]
	r.FinalURL, r.Elapsed = "https://www.shop000.example/en/", 42*time.Millisecond
	r.TextChanges = map[string]urltrack.TextChange{`re:\$\d+`: {Before: []string{"$499"}, After: []string{"$299"}}}
	r.Matches = map[string][]urltrack.Excerpt{
		`re:\$\d+`: {{Text: "$299", Context: "Season pass, now only $299 until Friday"}},
		"tickets": {{Text: "Tickets", Context: "Jazz night. Tickets at the door"},
			{Text: "tickets", Context: "Returned tickets are resold"}},
	}
	return batches
}

// manyShops has 302 sites that all change in batch 2, and then a quiet batch.
func manyShops() []urltrack.Batch {
	terms := append(strings.Fields("alpha bravo charlie delta echo foxtrot golf hotel india juliett kilo"), "on sale", "sold out")
	return watch(3, 302, terms, func(batch, site, term int) int { return map[int]int{11: min(batch, 2), 12: site % 2}[term] })
}

func TestDashboardInABrowser(t *testing.T) {
	t.Parallel()
	browser, few, many := testpage.New(t), t.TempDir(), t.TempDir()
	saveBatches(t, few, threeShops()...)
	saveBatches(t, many, manyShops()...)
	open := func(t *testing.T, dir, name string) testpage.Tab {
		tab := browser.In(t)
		tab.Open(filepath.Join(dir, name))
		return tab
	}
	row := func(site, term int) string {
		return fmt.Sprintf("#sites .cards > :nth-child(%d) li:nth-child(%d)", site+1, term+1)
	}

	t.Run("when a count changed, and from what", func(t *testing.T) {
		tab := open(t, few, "index.html")
		tab.InEveryLook("dashboard")
		tab.Shows(row(0, 2)+" text", "13\n11")
		tab.Shows(row(0, 2), "11 → 13 on ", "Jazz night. Tickets at the door")
		if got := tab.Text(row(0, 2) + " summary"); !strings.Contains(got, ":") || tab.Count("#sites .axis span") != 6 {
			t.Errorf("the change or the axis has no time: %q", got)
		}
		box := func(selector string) string {
			return fmt.Sprintf("document.querySelector(%q).getBoundingClientRect()", selector)
		}
		height := func(term int) string {
			return "(" + box(row(0, term)+" > svg") + ".bottom - " + box(row(0, term)+" path") + ".top)"
		}
		tab.Until(box(row(0, 2)+" path") + ".height >= 14")
		tab.Until(height(1) + " - " + height(0) + " >= 12") // a steady 12 and a steady 1
		tab.Shows(row(2, 1), "was 12")
		tab.Shows("#sites .about", "The server refused the connection · last known counts, from ", "led to https://www.shop000.example/en/")
	})

	t.Run("matched text, failures and recoveries are events", func(t *testing.T) {
		tab := open(t, few, "index.html")
		tab.Shows("#events", "$499 → $299 https://shop000.example/ Season pass, now only $299 until Friday", " UTC · batch 30")
		tab.Click("summary", "more events")
		tab.Shows("#events", "Went down https://shop001.example/ The server refused", "Recovered https://shop001.example/ after 3 hours")
		tab = open(t, few, "30.html")
		tab.Shows("#matched", "Returned tickets are resold")
		tab.Shows("#counts", "led to https://www.shop000.example/en/", "new text 1")
	})

	t.Run("302 changes, then a quiet batch", func(t *testing.T) {
		tab := open(t, many, "index.html")
		tab.InEveryLook("dashboard-large")
		tab.Shows("#events", "100 of 302 changes in batch 2")
		tab.Click("a", "See all 302")
		tab.InView("#changes h2")
		if n := tab.Count("#changes li"); n != 302 {
			t.Errorf("the batch's page shows %d changes", n)
		}
	})

	t.Run("find a site, and follow a term", func(t *testing.T) {
		tab := open(t, many, "index.html")
		tab.Click("#events a", "shop003")
		tab.InView(":target")
		tab.Shows("#sites details[open]", "shop003", "Not found: alpha · bravo", "kilo")
		tab.Type("#filter", "shop217")
		tab.Until(`document.querySelectorAll("#sites .cards > :not([hidden])").length == 1`)
		tab.Shows("#sites", "on sale", "1 → 2 on")
		tab.Type("#filter", "")
		tab.Until(`!document.querySelector("#matches").textContent`)
		tab.Click("nav a", "By term")
		tab.Click("#terms summary", "sold out 151 matches at 151 sites")
		tab.Shows("#terms", "No match in these batches at 151 other sites")
		if n := tab.Count("#terms li"); n != 151 {
			t.Errorf("the term is shown at %d sites", n)
		}
		tab.InEveryLook("dashboard-term")
	})

	t.Run("the order is steady", func(t *testing.T) {
		dir, batches := t.TempDir(), manyShops()[:1]
		batches[0].Results[200].Counts, batches[0].Results[200].Err = nil, errors.New("refused")
		saveBatches(t, dir, batches...)
		got := strings.Split(open(t, dir, "index.html").Text("#sites .cards > * > summary"), "\n")
		if got[200] != "https://shop200.example/ down" {
			t.Errorf("the 201st card is %q", got[200])
		}
	})

	t.Run("every row and column of a batch is in view", func(t *testing.T) {
		tab := open(t, few, "30.html")
		tab.InEveryLook("batch") // which finds scroll boxes, and cells off the screen
		tab.Shows("thead", fiveTerms...)
		tab = open(t, many, "2.html")
		tab.Click("a", "Dashboard")
		tab.Click("#batches a", "Batch 2")
		tab.Shows("h1", "Batch 2")
		tab.Eval(`document.querySelector("tbody tr:nth-child(100)").scrollIntoView()`)
		tab.InView("thead th:last-child")
		tab.InEveryLook("batch-large")
	})

	t.Run("the batches before and after", func(t *testing.T) {
		dir, batches := t.TempDir(), oneCount(1, 1, 1, 1, 1)
		saveBatches(t, dir, batches[:4]...)
		if err := errors.Join(os.Remove(filepath.Join(dir, "1.html")), os.Remove(filepath.Join(dir, "4.html"))); err != nil {
			t.Fatal(err)
		}
		saveBatches(t, dir, batches[4])
		tab := open(t, dir, "3.html")
		for _, step := range [][2]string{{"after", "Batch 5"}, {"before", "Batch 3"}, {"before", "Batch 2"}, {"before", "Dashboard"}} {
			tab.Click("nav a", step[0])
			tab.Shows("h1", step[1])
		}
		tab.Shows(".notice", "No batch before 2 is kept")
		open(t, dir, "5.html").Click("nav a", "after")
		tab.Shows(".notice", "Batch 5 is the latest so far")
	})

	t.Run("left open, it refreshes and keeps its view", func(t *testing.T) {
		dir, batches := t.TempDir(), watch(3, 2, fiveTerms, func(batch, _, _ int) int { return batch })
		for i := range batches {
			batches[i].Start = batches[i].Start.Add(time.Hour) // so the third is due in an hour
		}
		saveBatches(t, dir, batches[:2]...)
		tab := open(t, dir, "index.html")
		tab.Click("#sites summary", "shop000")
		tab.Type("#filter", "shop001")
		tab.Shows("#matches", "found")
		saveBatches(t, dir, batches[2])
		tab.Eval("(now => Date.now = () => now() + 3600_000)(Date.now)")
		tab.Shows("h1 + p", "Batch 3")
		if got := tab.Text("#sites .cards > * > summary"); strings.Contains(got, "shop000") || tab.Count("#stale") != 0 {
			t.Errorf("after the refresh, the filter leaves %q, or the page is called out of date", got)
		}
		tab.Until(`!document.querySelector("#sites details").open`)
	})

	t.Run("filter, open a batch, come back", func(t *testing.T) {
		tab := open(t, few, "index.html")
		tab.Type("#filter", "shop001")
		tab.Shows("#matches", "found")
		for _, goBack := range []func(){func() { tab.Eval("history.back()") }, func() { tab.Click("nav a", "Dashboard") }} {
			tab.Click("#events a", "batch")
			tab.Shows("h1", "Batch")
			goBack()
			tab.Shows("#matches", "found")
			if got := tab.Text("#sites .cards > * > summary"); got != "https://shop001.example/" {
				t.Errorf("the cards are %q", got)
			}
		}
	})

	t.Run("it blames nobody while it does not look", func(t *testing.T) {
		tab := open(t, few, "index.html")
		tab.Eval(`getSelection().selectAllChildren(document.querySelector("h1")), (now => Date.now = () => now() + 36e6)(Date.now)`)
		tab.Shows("#stale", "paused while text is selected")
		tab.Eval(`Object.defineProperty(document, "hidden", {value: true}), getSelection().removeAllRanges()`)
		tab.Until(`document.querySelector("#stale").hidden`)
	})

	t.Run("a term's changed sites come first, under its total", func(t *testing.T) {
		dir := t.TempDir()
		saveBatches(t, dir, watch(2, 300, fiveTerms, func(batch, site, _ int) int { return 1 + (batch-1)*(site/299) })...)
		tab := open(t, dir, "index.html")
		tab.Click("#terms summary", "tickets")
		tab.Shows("#terms .total text", "301\n300")
		tab.Shows("#terms li:first-child", "shop299")
	})

	t.Run("ten terms on a phone", func(t *testing.T) {
		dir, terms := t.TempDir(), strings.Fields("it's discount clearance available tickets shipping warranty refund returns preorder")
		saveBatches(t, dir, watch(2, 3, terms, func(batch, site, term int) int { return batch * site * term })...)
		tab := open(t, dir, "2.html")
		tab.InEveryLook("batch-terms")
		tab.Look(testpage.Looks[0])
		defer tab.Look(testpage.Looks[3])
		tab.Until(`[...document.querySelectorAll("td")].every(td => td.offsetHeight < 35)`)
		tab.Until(`getComputedStyle(document.querySelector("td"), "::before").content == '"it\'s"'`)
	})

	t.Run("it says when the fetcher has stopped", func(t *testing.T) {
		dir, batches := t.TempDir(), oneCount(make([]int, 13)...)
		saveBatches(t, dir, batches[:3]...)
		server := httptest.NewServer(http.FileServer(http.Dir(dir)))
		defer server.Close()
		tab := browser.In(t)
		tab.Open(server.URL)
		server.Close() // the page must outlast its server too
		tab.Shows("#stale", "Out of date", "10 hours old")
		tab.Eval("(now => Date.now = () => now() + 3600_000)(Date.now)")
		tab.Shows("#stale", "11 hours old", "server does not answer")
		tab.Eval("scrollTo(0, 1e6)")
		tab.InView("#stale")
		tab.InEveryLook("dashboard-stale")
	})

	t.Run("text from a site stays text", func(t *testing.T) {
		const nasty = `"><img src=x><script>document.title="ran"</script>`
		dir, site := t.TempDir(), "https://example.com/"+nasty
		saveBatches(t, dir, urltrack.Batch{Number: 1, Terms: []string{nasty}, Results: []urltrack.Result{
			{URL: "javascript:" + nasty, Err: errors.New("x509: " + nasty)},
			{
				URL: site, FinalURL: "javascript:" + nasty, Counts: urltrack.Counts{nasty: 1}, Previous: urltrack.Counts{},
				Matches:     map[string][]urltrack.Excerpt{nasty: {{Text: nasty, Context: nasty + nasty}, {Text: "x", Context: nasty}}},
				TextChanges: map[string]urltrack.TextChange{nasty: {Before: []string{nasty}, After: []string{nasty}}},
			},
		}})
		for _, name := range []string{"index.html", "1.html"} {
			tab := open(t, dir, name)
			if n := tab.Eval(`document.querySelectorAll("img, body script, a[href^=javascript]").length`); n != "0" {
				t.Errorf("in %s, %s elements came from the site's text", name, n)
			}
			tab.Shows("mark", nasty)
		}
	})

	t.Run("without scripts", func(t *testing.T) {
		browser.In(t).AllowScripts(false)
		tab := open(t, many, "index.html")
		tab.Shows("h1 + p", "one every 60 minutes, the next due")
		tab.Click("#events a", "shop003")
		tab.Shows("#sites details[open]", "shop003", "1 → 2 on")
		open(t, many, "1.html").Click("nav a", "after")
		tab.Shows("li:has(:target)", "Batch 2")
	})
}

func TestTheReadersPlaceOutlastsEightBatches(t *testing.T) {
	t.Parallel()
	tab := testpage.New(t)
	for _, look := range []testpage.Look{testpage.Looks[0], testpage.Looks[3]} {
		for _, isServed := range []bool{true, false} {
			keepsItsPlace(t, tab, look, isServed)
		}
	}
}

// keepsItsPlace leaves a dashboard at its fifth card, while events are added above that.
func keepsItsPlace(t *testing.T, tab testpage.Tab, look testpage.Look, isServed bool) {
	dir, batches := t.TempDir(), watch(9, 12, fiveTerms, func(batch, site, term int) int { return 1 + min(1, batch/(site+2))*term })
	saveBatches(t, dir, batches[0])
	address := filepath.Join(dir, "index.html")
	if isServed {
		server := httptest.NewServer(report.FileServer(dir))
		defer server.Close()
		address = server.URL
	}
	tab.Look(look)
	tab.Open(address)
	const card = `document.querySelector("#sites .cards > :nth-child(5)")`
	tab.Eval(card + `.querySelector("summary").focus(), ` + card + ".scrollIntoView(), window.isSamePage = true")
	top := tab.Eval(card + ".getBoundingClientRect().top")
	for _, b := range batches[1:] {
		saveBatches(t, dir, b)
		tab.Eval("(now => Date.now = () => now() + 3600_000)(Date.now)")
		tab.Shows("h1 + p", fmt.Sprint("Batch ", b.Number))
		tab.Until(fmt.Sprintf("Math.abs(%s.getBoundingClientRect().top - %s) < 5 && document.activeElement == %[1]s.firstChild", card, top))
	}
	if isServed && tab.Eval("window.isSamePage") != "true" {
		t.Error("a page that is served was reloaded")
	}
}
