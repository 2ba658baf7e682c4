package crawl_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"

	"github.com/urltrack/urltrack"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
	"github.com/urltrack/urltrack/internal/view/crawlview"
)

const base = "https://example.test/docs/"

func filesOf(texts map[string]string) fstest.MapFS {
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

// checkFolder returns the places and hrefs of the broken links, and of the unverified ones with their causes.
func checkFolder(t *testing.T, files fs.FS) (broken, unverified string, requests []string) {
	synctest.Test(t, func(t *testing.T) {
		crawler, site := checkerInMemory(t, web.Pages{"/fine": web.Links()})
		crawler.Client.Mount = map[string]fs.FS{base: files}
		root := mustCrawl(t, crawler, base)
		var lines []string
		for f := range crawlview.Broken(root) {
			lines = append(lines, f.Place()+"="+f.Href)
		}
		broken, lines = sortedWords(lines), nil
		for f := range crawlview.Unverified(root) {
			lines = append(lines, f.Href+"="+f.Cause)
		}
		unverified = sortedWords(lines)
		for _, r := range site.Requests() {
			requests = append(requests, r.Host+r.Target)
		}
	})
	return broken, unverified, requests
}

func TestCheckOfAFolder(t *testing.T) {
	for name, c := range map[string]struct {
		files              map[string]string
		broken, unverified string
	}{
		"links to production are answered from the folder": {
			files: map[string]string{
				"index.html": `<a href="https://example.test/docs/post/">.</a> <a href="http://www.example.test/docs/post">.</a>
					<a href="https://example.test/docs/dropped/">.</a> <a href="/blog/">.</a> <a href="/post/">.</a> ` +
					`<a href="http://other.test/fine">.</a>`,
				"post/index.html": `<a href=../index.html?x=1></a><a href=/docs></a>`, "robots.txt": "User-agent: *\nDisallow: /",
			},
			broken: "index.html:2=https://example.test/docs/dropped/", unverified: "/blog/=outside_folder /post/=not_checked",
		},
		"every page is read, linked or not": {
			files: map[string]string{
				"index.html": `<meta name=robots content=nofollow>Text`, "a/b c%#.HTM": "\r<a href=gone>", "notes.md": "[a](gone)",
				"tabs.mdx":    "<Tabs>\n    [a](gone)\n</Tabs>",
				".git/x.html": `<a href=gone>`, "a/node_modules/x.md": "[a](gone)",
			},
			broken: "a/b c%#.HTM:2=gone notes.md:1=gone tabs.mdx:2=gone",
		},
		"each line is a finding": {
			files: map[string]string{"index.html": "<!-- <a href=gone> -->\r\n<a\r\nclass=x\r\nhref=gone>\r\n<a href='gone'>" +
				"<a href='gone'>\n" +
				"<img srcset='ok.png 1x,\nb.png 2x'>\n<a title=x\nhref='q?a=1&amp;b=2'>\n<style>\np { top: url(c.png) }</style>",
				"ok.png": ""},
			broken: "index.html:11=c.png index.html:4=gone index.html:5=gone index.html:7=b.png index.html:9=q?a=1&b=2",
		},
		"a place that is not on the web gets no verdict": {
			files: map[string]string{"index.html": `<a href=file:///etc/a></a><a href=git+ssh://other.test/a></a><img src="C:\a.png">
				<a href=mailto:a@other.test></a><a href="javascript://"></a><img src="data:,">`},
			unverified: `C:\a.png=not_checked file:///etc/a=not_checked git+ssh://other.test/a=not_checked`,
		},
		"a folder needs an index, and a name its case": {
			files: map[string]string{"index.html": `<a href=img/></a><img src=img/Logo.png><a href=img/logo.png/></a>` +
				`<a href=%2e%2e%2fx></a>`, "img/logo.png": ""},
			broken: "index.html:1=%2e%2e%2fx index.html:1=img/ index.html:1=img/Logo.png index.html:1=img/logo.png/",
		},
		"style sheets": {
			files: map[string]string{
				"index.html": `<link rel=stylesheet href="css/a.css?v=1"><p style="background: url('p.png')">` +
					`<meta property=og:image content=og.png>`,
				"css/a.css": "@import 'b.css';\n@import url(none.css);\n/* url(no.png) */ p { top: url(../ok.png); " +
					"content: 'url(no.png)' }",
				"css/b.css": "@import 'a.css';\n\np { top: URL( deep.png ) }", "ok.png": "",
			},
			broken: "css/a.css:2=none.css css/b.css:3=deep.png index.html:1=og.png index.html:1=p.png",
		},
		"a repository": {
			files: map[string]string{
				"README.md": "# Read me\n[a](docs/guide.md#set-up--run) [b](docs) [c](docs/) [d](LICENSE#L1) [e](#Read-me) " +
					"[f](../../issues)\n" +
					"`[no](code)`\n\n    [no](code)\n\n" +
					"[g](docs/guide.md#gone) ![h](gone.png) [i][ref] [j](index.html) [k](docs\\guide.md) [l](README.md?plain=1#L2)\n\n" +
					"[ref]: gone.md\n",
				"docs/guide.md": "## Set-up & `run`\n[back](../README.md) [top](/docs/README.md)", "LICENSE": "<a href=no>",
			},
			broken: "README.md:7=docs%5Cguide.md README.md:7=docs/guide.md#gone README.md:7=gone.png README.md:7=index.html " +
				"README.md:9=gone.md",
			unverified: "../../issues=not_checked",
		},
	} {
		t.Run(name, func(t *testing.T) {
			broken, unverified, requests := checkFolder(t, filesOf(c.files))
			if broken != c.broken || unverified != c.unverified || strings.Contains(strings.Join(requests, " "), "example.test") {
				t.Errorf("broken: %s\nunverified: %s\nrequests: %s", broken, unverified, requests)
			}
		})
	}
}

func TestNoSymbolicLinkLeadsOutOfTheFolder(t *testing.T) {
	dir := t.TempDir()
	err := os.CopyFS(dir, filesOf(map[string]string{
		"secret.html": `<a href=leaked>`,
		"public/index.html": `<a href=latest/></a><a href=up.html></a><a href=far.html></a><a href=parent/secret.html></a>` +
			`<a href=loop></a>`,
		"public/v2/index.html": "Text",
	}))
	if err != nil {
		t.Fatal(err)
	}
	for name, target := range map[string]string{
		"latest": "v2", "up.html": "../secret.html", "far.html": filepath.Join(dir, "secret.html"), "parent": "..", "loop": "loop",
	} {
		if err := os.Symlink(target, filepath.Join(dir, "public", name)); err != nil {
			t.Skip(err)
		}
	}
	const want = "index.html:1=far.html index.html:1=loop index.html:1=parent/secret.html index.html:1=up.html"
	if broken, _, _ := checkFolder(t, os.DirFS(filepath.Join(dir, "public"))); broken != want {
		t.Errorf("broken: %s", broken)
	}
}

func TestAServedMarkdownFileIsRead(t *testing.T) {
	for _, contentType := range []string{"text/markdown", "text/plain", "application/octet-stream"} {
		site := web.Serve(t, web.Pages{
			"/README.md": web.File(contentType, "# Title\n[a](gone) [b](more.md#there) [c](more.md#gone)"),
			"/more.md":   web.File(contentType, "# There"),
		})
		if root := mustCrawl(t, urltrack.Crawler{Check: true}, site.URL+"/README.md"); brokenHrefs(root) != "gone more.md#gone" ||
			root.Title != "Title" {
			t.Errorf("%s: %+v", contentType, root)
		}
	}
}

func TestMarkdownPastItsLimitIsNamedAsUnchecked(t *testing.T) {
	files := filesOf(map[string]string{"README.md": "[a](large.md#part)", "large.md": strings.Repeat("[a]\n", 10_001)})
	root := mustCrawl(t, urltrack.Crawler{Client: &urltrack.Client{Mount: map[string]fs.FS{base: files}}, Check: true}, base)
	if why := crawlview.Unchecked(root); len(root.Broken) > 0 || !strings.Contains(why, "(large.md: a paragraph") {
		t.Errorf("got %q, and the broken links %v", why, root.Broken)
	}
}
