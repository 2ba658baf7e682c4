package bench

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"io/fs"
	"mime/quotedprintable"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/urltrack/urltrack"
)

const (
	formatPages = "/usr/share/doc/python3.11/html"
	tallyHosts  = `rg -a -o -i 'https?://[a-z0-9._-]+' | awk '{n[$0]++} END {for (h in n) print h, n[h]}'`

	mailPeer = `
import collections, mailbox, re, sys
url, hosts = re.compile(r'https?://([a-z0-9._-]+)', re.I), collections.Counter()
for message in mailbox.mbox(sys.argv[1]):
    for part in message.walk():
        if not part.is_multipart():
            hosts.update(url.findall(part.get_payload(decode=True).decode(part.get_content_charset('utf-8'), 'replace')))
print(hosts)`
)

// raceFormat times the sniffer over a folder, beside a peer's script that is run for each file in it.
func raceFormat(b *testing.B, sniffer, dir, peer string, args ...string) {
	b.Helper()
	costs := race(3,
		func() cost {
			return run(b, sniffer, "-once", "-q", "-workers", "1", "-settle", "1ms", "-p", dir, "-o", b.TempDir())
		},
		func() cost { return shell(b, `for f in "$1"/*; do `+peer+`; done`, append([]string{dir}, args...)...) },
	)
	ours, theirs := costs[0], costs[1]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(theirs.cpu.Seconds()/ours.cpu.Seconds(), "x-cpu")
	b.ReportMetric(theirs.wall.Seconds()/ours.wall.Seconds(), "x-wall")
	b.ReportMetric(ours.cpu.Seconds()*1000, "cpu-ms")
	b.ReportMetric(ours.residentMB, "resident-MB")
}

func BenchmarkArchives(b *testing.B) {
	need(b, formatPages, "rg", "awk", "zip", "unzip", "bzip2", "zstd", "xz", "lz4", "7z", "dpkg-deb")
	sniffer := example(b, "sniffer")
	for _, c := range []struct{ name, pack, unpack string }{
		{"zip", `zip -qr "$2/a.zip" .`, "unzip -p"},
		{"tar.gz", `tar -czf "$2/a.tgz" .`, "zcat"},
		{"tar.gz-10x", `tar -czf "$2/a" . && for i in {1..10}; do cat "$2/a"; done >"$2/b" && rm "$2/a"`, "zcat"},
		{"tar", `tar -cf "$2/a.tar" .`, "cat"},
		{"UTF-16", `cat */*.html | iconv -f UTF-8 -t UTF-16 >"$2/a.txt"`, "cat"}, // rg decodes it
		{"UTF-32", `cat */*.html | iconv -f UTF-8 -t UTF-32 >"$2/a.txt"`, "iconv -f UTF-32 -t UTF-8"},
		{"bzip2", `cat c-api/*.html | bzip2 >"$2/a.bz2"`, "bzcat"},
		{"zstd", `tar -c . | zstd >"$2/a.zst"`, "zstdcat"},
		{"lz4", `tar -c . | lz4 >"$2/a.lz4"`, "lz4cat"},
		{"xz", `cat c-api/*.html | xz >"$2/a.xz"`, "xzcat"},
		{"7z", `7z a -bso0 "$2/a.7z" c-api`, "7z x -so"},
		{"deb", `mkdir -p "$2/p/DEBIAN" && cp -r c-api "$2/p" && cd "$2" && chmod 755 p/DEBIAN &&
			printf 'Package: p\nVersion: 1\nArchitecture: all\nMaintainer: m\nDescription: d\n' >p/DEBIAN/control &&
			dpkg-deb -b p a.deb && rm -r p`, "dpkg-deb --fsys-tarfile"},
	} {
		b.Run(c.name, func(b *testing.B) {
			dir := b.TempDir()
			shell(b, `cd "$1" && `+c.pack, formatPages, dir)
			raceFormat(b, sniffer, dir, c.unpack+` "$f" | `+tallyHosts)
		})
	}
}

// mailboxOfPages makes a message of the start of each documentation page:
// its text in quoted-printable, and its HTML in that or in base64 by turns.
func mailboxOfPages(b *testing.B) []byte {
	var box bytes.Buffer
	quote := func(text []byte) {
		box.WriteString("Content-Transfer-Encoding: quoted-printable\n\n")
		w := quotedprintable.NewWriter(&box)
		must(w.Write(text))
		must(0, w.Close())
	}
	for i, page := range must(fs.Glob(os.DirFS(formatPages), "*/*.html")) {
		text, err := os.ReadFile(filepath.Join(formatPages, "_sources", strings.TrimSuffix(page, "html")+"rst.txt"))
		if err != nil {
			continue
		}
		html := must(os.ReadFile(filepath.Join(formatPages, page)))
		text, html = text[:min(len(text), 4<<10)], html[:min(len(html), 24<<10)]
		fmt.Fprintf(&box, "From docs@example.org Thu Jan  1 10:00:00 2026\n%sFrom: docs@example.org\nSubject: =?utf-8?Q?%s?=\n",
			strings.Repeat("Received: from a.example.org\n\tby b.example.org; Thu, 1 Jan 2026 10:00:00 +0000\n", 8), page)
		box.WriteString("Content-Type: multipart/alternative; boundary=\"=_b\"\n\n--=_b\nContent-Type: text/plain; charset=utf-8\n")
		quote(bytes.ReplaceAll(text, []byte("\nFrom "), []byte("\n>From ")))
		box.WriteString("\n--=_b\nContent-Type: text/html; charset=utf-8\n")
		if i%2 == 0 {
			quote(html)
		} else {
			box.WriteString("Content-Transfer-Encoding: base64\n\n")
			box.Write(bytes.Join(slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, html), 76)), []byte("\n")))
		}
		box.WriteString("\n--=_b--\n\n")
	}
	if box.Len() == 0 {
		b.Fatal("no pages in", formatPages)
	}
	return box.Bytes()
}

func BenchmarkMail(b *testing.B) {
	need(b, formatPages, "/usr/bin/python3")
	sniffer, box := example(b, "sniffer"), mailboxOfPages(b)
	for _, times := range []int{1, 10} {
		b.Run(fmt.Sprintf("%dMB", times*len(box)>>20), func(b *testing.B) {
			dir := b.TempDir()
			must(0, os.WriteFile(filepath.Join(dir, "mbox"), bytes.Repeat(box, times), 0o600))
			raceFormat(b, sniffer, dir, `/usr/bin/python3 -c "$2" "$f"`, mailPeer)
		})
	}
}

func BenchmarkPDF(b *testing.B) {
	need(b, "pdftotext", "rg", "awk")
	sniffer := example(b, "sniffer")
	for _, c := range []struct{ name, dir, files string }{
		{"R-manuals", "/usr/share/R/doc/manual", "R-*.pdf"},
		{"debian-reference", "/usr/share/debian-reference", "*.pdf"},
		{"one-large", "/usr/share/R/doc/manual", "fullrefman.pdf"},
	} {
		b.Run(c.name, func(b *testing.B) {
			need(b, c.dir)
			dir := b.TempDir()
			shell(b, `cp "$1"/$2 "$3"`, c.dir, c.files, dir)
			raceFormat(b, sniffer, dir, `pdftotext "$f" - | `+tallyHosts)
		})
	}
}

// BenchmarkPDFAgreement compares our hosts in Debian's manuals with those in
// pdftotext's output plus the link annotations, and logs each difference.
// pdftotext cuts a host at a line's end, so the second share leaves out those
// of its hosts that are only the start of one of ours.
func BenchmarkPDFAgreement(b *testing.B) {
	need(b, "pdftotext", "pdfinfo", "dpkg", "/usr/share/R/doc/manual", "/usr/share/debian-reference")
	dir := b.TempDir()
	shell(b, `dpkg -L r-doc-pdf debian-reference-{en,de,ja} debian-policy developers-reference maint-guide debian-faq |
		grep -E '\.pdf(\.gz)?$' | while read -r f; do zcat -f "$f" >"$1/$(basename "$f" .gz)"; done
		rm -f "$1"/{refman,debian-faq}.pdf # second names`, dir)
	manuals := must(os.ReadDir(dir))
	var both, onlyOurs, onlyTheirs, cut float64
	for _, manual := range manuals {
		path := filepath.Join(dir, manual.Name())
		ours := must(urltrack.HostExtractor{}.Count(bytes.NewReader(must(os.ReadFile(path)))))
		theirs := must(urltrack.HostExtractor{}.Count(bytes.NewReader(shell(b, `pdftotext "$1" - && pdfinfo -url "$1"`, path).stdout)))
		added, lacking := hostsNotIn(ours, theirs), hostsNotIn(theirs, ours)
		onlyTheirs += float64(len(lacking))
		lacking = slices.DeleteFunc(lacking, func(piece string) bool {
			for host := range ours {
				if strings.HasPrefix(host, piece) {
					cut++
					return true
				}
			}
			return false
		})
		if len(added)+len(lacking) > 0 {
			b.Logf("%s: only ours %v, only theirs %v", manual.Name(), added, lacking)
		}
		both += float64(len(ours) - len(added))
		onlyOurs += float64(len(added))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(manuals)), "manuals")
	b.ReportMetric(100*both/(both+onlyOurs+onlyTheirs), "%-agree")
	b.ReportMetric(100*both/(both+onlyOurs+onlyTheirs-cut), "%-agree-uncut")
	b.ReportMetric(both, "in-both")
	b.ReportMetric(onlyOurs, "only-ours")
	b.ReportMetric(onlyTheirs, "only-theirs")
}

func hostsNotIn(these, those urltrack.Counts) (hosts []string) {
	for host := range these.Sorted() {
		if those[host] == 0 {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// BenchmarkPDFLinks reads one page with a line and a link for each of many hosts.
func BenchmarkPDFLinks(b *testing.B) {
	for _, n := range []int{5_000, 50_000} {
		var refs, text, links []byte
		for i := range n {
			refs, text = fmt.Appendf(refs, "%d 0 R ", i+5), fmt.Appendf(text, "(https://h%d.example.com/)Tj T*", i)
			links = fmt.Appendf(links, "%d 0 obj<</Subtype/Link/Rect[0 %d 200 %d]/A<</URI(https://h%d.example.com/)>>>>endobj\n", i+5, -12*i, 10-12*i, i)
		}
		file := fmt.Appendf(nil, "%%PDF-1.4\n1 0 obj<</Pages 2 0 R>>endobj\n2 0 obj<</Kids[3 0 R]>>endobj\n3 0 obj<</Contents 4 0 R/Annots[%s]>>endobj\n"+
			"4 0 obj<<>>stream\nBT/F 10 Tf 12 TL %s\nendstream endobj\n%strailer<</Root 1 0 R>>\n%%%%EOF\n", refs, text, links)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if hosts := len(must(urltrack.HostExtractor{}.Count(bytes.NewReader(file)))); hosts != n {
					b.Fatalf("found %d hosts", hosts)
				}
			}
		})
	}
}
