package report

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/view/crawlview"
	"github.com/urltrack/urltrack/internal/view/plaintext"
)

// CrawlCSV writes a row for each page: its URL, status, title and depth, how many pages
// link it, the URLs that redirect to it, its canonical URL, noindex and error. The status
// is empty if there was no answer. It suits spreadsheets as [BatchCSV] does.
func CrawlCSV(w io.Writer, root *urltrack.PageNode) error {
	out := bufio.NewWriter(w)
	fmt.Fprint(out, "\ufeffURL,Status,Title,Depth,Links in,Redirects,Canonical,Noindex,Error\r\n")
	for page := range crawlview.Walk(root) {
		var status string
		if page.Status != 0 {
			status = strconv.Itoa(page.Status)
		} else if crawlview.WasRead(page.PageNode) {
			status = strconv.Itoa(http.StatusOK)
		}
		row := []string{
			page.URL, status, page.Title, strconv.Itoa(page.Depth), strconv.Itoa(page.LinksIn),
			strings.Join(page.RedirectedFrom, " "), page.Canonical, strconv.FormatBool(page.NoIndex), page.Error,
		}
		for i, text := range row {
			row[i] = csvField(plaintext.Printable(text))
		}
		fmt.Fprint(out, strings.Join(row, ","), "\r\n")
	}
	return out.Flush()
}
