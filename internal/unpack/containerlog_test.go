package unpack_test

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/urltrack/urltrack"
)

// A logFormat writes one record of a container's log.
type logFormat func(stream, text string, partial bool) string

var logFormats = map[string]logFormat{
	"containerd": func(stream, text string, partial bool) string {
		return fmt.Sprintf("2027-01-04T10:00:00.1+01:00 %s %s %s\n", stream, map[bool]string{true: "P", false: "F"}[partial], text)
	},
	"Docker": func(stream, text string, partial bool) string {
		if !partial {
			text += "\n"
		}
		return fmt.Sprintf(`{"log":%q,"stream":%q,"time":"2027-01-04T10:00:00.1Z"}`+"\n", text, stream)
	},
}

func TestContainerLogIsJoinedWhereverItWasCut(t *testing.T) {
	const line = `see https://shop.example.com/cart?a=1 {"next":"http://b.example.org"} c:\\n`
	want := []string{"http://b.example.org", "https://other.example.net/", "https://shop.example.com/cart?a=1"}
	for name, record := range logFormats {
		for cut := range len(line) - 3 {
			log := record("stdout", line[:cut], true) + record("stdout", line[cut:cut+3], true) +
				record("stderr", "https://other.example.net/", false) + record("stdout", line[cut+3:], false)
			for _, r := range []io.Reader{strings.NewReader(log), iotest.OneByteReader(strings.NewReader(log))} {
				var got []string
				for url, err := range (urltrack.HostExtractor{}).URLs(r) {
					if got = append(got, url); err != nil {
						t.Fatal(err)
					}
				}
				if slices.Sort(got); !slices.Equal(got, want) {
					t.Fatalf("%s, cut at %d: got %q", name, cut, got)
				}
			}
		}
	}
}

func TestContainerLogThatWasCutOrEdited(t *testing.T) {
	for name, record := range logFormats {
		t.Run(name, func(t *testing.T) {
			first := record("stdout", "starting up", false)
			cut := record("stdout", "see https://a.exam", true) + record("stdout", "ple.com/ now", false)
			for i := range len(first) {
				checkFormat(t, first[i:]+cut, "a", "")
			}
			long := record("stdout", strings.Repeat("x", 16<<10), false)[100:] + cut
			pipe := io.MultiReader(strings.NewReader(long[:8<<10]), strings.NewReader(long[8<<10:]))
			if got, err := (urltrack.HostExtractor{}).Count(pipe); err != nil || len(got) != 1 || got["a.example.com"] != 1 {
				t.Errorf("after a long piece of a record: %v, %v", got, err)
			}
			checkFormat(t, "==> app.log <==\n# What http://b.example.com/ logged\n"+cut, "a b", "")
			checkFormat(t, strings.ReplaceAll(cut, "\n", "  \n"), "a", "")
			const name = "/var/log/pods/shop_web-5d9c7b8f6-x2x7k_0f8fad5b-d9cb-469f-a165-70867728950e/web/0.log:" // as grep writes it
			checkFormat(t, name+strings.Replace(cut, "\n", "\n"+name, 1), "a", "")
			checkFormat(t, strings.ReplaceAll(cut, "\n", "\r"), "a", "")
			checkFormat(t, strings.NewReplacer(`":"`, `": "`, `","`, `", "`).Replace(cut), "a", "")

			// Wherever the log starts or ends, no piece counts unless it could be a whole host.
			whole := []string{"a.example", "a.example.co", "a.example.com"}
			for i := range len(cut) {
				for _, log := range []string{cut[i:] + first, first + cut[:i]} {
					got, err := urltrack.HostExtractor{}.Count(strings.NewReader(log))
					maps.DeleteFunc(got, func(host string, _ int) bool { return slices.Contains(whole, host) })
					if err != nil || len(got) > 0 {
						t.Errorf("%q gave %v, %v", log, got, err)
					}
				}
			}
		})
	}
}

func TestDockersLogAfterOtherTools(t *testing.T) {
	const reordered = `{"stream":"stdout","log":"https://a.exam"}
{"stream":"stderr","log":"https://b.example.com\n"}
{"stream":"stdout","log":"ple.com\n"}`
	checkFormat(t, reordered, "a b", "")
	checkFormat(t, "{\n  \"log\": \"https://a.exam\",\n  \"stream\": \"stdout\"\n}\n{\n  \"log\": \"ple.com\\n\"\n}\n", "a", "")

	const withoutLineEnds = `{"log":"https://a.example.com","stream":"stdout"}` + "\n"
	checkFormat(t, withoutLineEnds+withoutLineEnds, "a a", "")
}

func TestContainerLogs(t *testing.T) {
	for name, record := range logFormats {
		t.Run(name, func(t *testing.T) {
			cut := record("stdout", "https://a.exam", true) + record("stdout", "ple.com", false)
			checkFormat(t, "\ufeff"+strings.ReplaceAll(cut, "\n", "\r\n"), "a", "")
			checkFormat(t, "\n"+cut+record("stdout", "https://never.ended.exam", true), "a", "")
			checkFormat(t, record("stdout", "https://a.example.com/", true), "a", "")

			const urls = 60_000 // in a line with no space, longer than a word may be
			var long strings.Builder
			for piece := range slices.Chunk([]byte(strings.Repeat(`"https://a.example.com",`, urls)), 16<<10) {
				long.WriteString(record("stdout", string(piece), true))
			}
			got, err := urltrack.HostExtractor{}.Count(strings.NewReader(long.String()))
			if err != nil || len(got) != 1 || got["a.example.com"] != urls {
				t.Errorf("a long line gave %v, %v", got, err)
			}

			var lines []int
			log := cut + record("stdout", "http://b.example.com", false)
			for m, err := range (urltrack.HostExtractor{}).Matches(t.Context(), strings.NewReader(log)) {
				if lines = append(lines, m.Line); err != nil {
					t.Error(err)
				}
			}
			if !slices.Equal(lines, []int{2, 3}) {
				t.Errorf("the URLs are on the lines %v", lines)
			}
		})
	}
}

func TestAnEditedCalendarGivesNoPieceOfAHost(t *testing.T) {
	const folded = "DESCRIPTION:Please join the call a little early, by way of https://a.exam\r\n" +
		" ple.com/ or https://b.example.com \r\n too"
	calendarOf := func(lines string) string { return "BEGIN:VCALENDAR\r\n" + lines + "\r\nEND:VCALENDAR\r\n" }
	whole := calendarOf(strings.Replace(folded, "Please", "Please do", 1))
	checkFormat(t, whole, "a b", "")
	checkFormat(t, strings.ReplaceAll(whole, "\n", " \n"), "a b", "")
	checkFormat(t, strings.Replace(whole, "VCALENDAR", "VEVENT", 1), "a b", "")
	checkFormat(t, strings.Replace(whole, "exam\r", "exam \r", 1), "b", "")
	checkFormat(t, calendarOf(strings.Replace(folded, "exam\r", "exam  \r", 1)), "b", "")
	checkFormat(t, whole[:strings.Index(whole, " ple.com")], "", "")
}
