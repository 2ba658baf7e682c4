package markdown

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/marker"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/urltrack/urltrack/internal/scan/htmltree"
)

// The library's table plugin is not used: a "|" in code breaks its rows, and a
// small table with large spans keeps it busy for minutes.

// isGrid reports whether a table holds data that a Markdown table can, and does not lay out the page.
func isGrid(table *html.Node) bool {
	cells := 0
	for n := range table.Descendants() {
		switch n.DataAtom {
		case atom.Table, atom.Pre, atom.Blockquote, atom.Hr, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
			return false
		case atom.Td, atom.Th:
			cells++
		}
	}
	return cells > 1 && htmltree.Attr(table, "role") != "presentation"
}

// maxSpanned is how many of a table's columns a colspan or rowspan can reach into.
const maxSpanned = 50

// writeTable returns a table with its first row as the header. A cell that spans
// others leaves them empty, so that each value stays in its column.
func writeTable(ctx converter.Context, table *html.Node) string {
	var rows [][]string
	var width int
	var takenUntil [maxSpanned]int // for each column, the first row that no span covers
	for tr := range table.Descendants() {
		if tr.Data != "tr" || tr.Type != html.ElementNode {
			continue
		}
		var row []string
		for cell := range tr.ChildNodes() {
			if cell.Type != html.ElementNode {
				continue
			}
			for len(row) < maxSpanned && takenUntil[len(row)] > len(rows) {
				row = append(row, "")
			}
			for column := len(row); column < min(len(row)+span(cell, "colspan"), maxSpanned); column++ {
				takenUntil[column] = len(rows) + span(cell, "rowspan")
			}
			row = append(row, writeCell(ctx, cell))
		}
		rows, width = append(rows, row), max(width, len(row))
	}
	var out strings.Builder
	for _, row := range rows {
		switch {
		case len(row) == 0:
		case out.Len() == 0:
			out.WriteString("| " + strings.Join(row, " | ") + " |" + strings.Repeat(" |", width-len(row)) + "\n")
			out.WriteString("|" + strings.Repeat("---|", width) + "\n")
		default:
			out.WriteString("| " + strings.Join(row, " | ") + " |\n")
		}
	}
	return "\n\n" + out.String() + "\n"
}

func span(cell *html.Node, attribute string) int {
	n, _ := strconv.ParseUint(htmltree.Attr(cell, attribute), 10, 16)
	return max(int(n), 1)
}

// bars escapes every "|", whether or not the library has marked it as one that may need that.
var bars = strings.NewReplacer(string(marker.MarkerEscaping)+"|", `\|`, "|", `\|`)

// writeCell returns a cell's content on one line.
func writeCell(ctx converter.Context, cell *html.Node) string {
	var content bytes.Buffer
	ctx.RenderChildNodes(ctx, &content, cell)
	var lines []string
	for line := range strings.Lines(content.String()) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, bars.Replace(line))
		}
	}
	return strings.Join(lines, "<br>")
}
