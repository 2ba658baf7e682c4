package transport

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/urltrack/urltrack/internal/web/weburl"
)

const (
	indexFile   = "index.html"
	maxSymlinks = 8 // in one path
)

// A Mount answers the URLs under a base from files, as a static server would. Letter
// case must match, and no symbolic link leads outside, whatever the file system allows.
// It reads each folder once, so it lasts no longer than a Visit.
type Mount struct {
	Base string // a normal URL that ends in a slash
	fsys fs.FS

	folders sync.Map // name to folder
}

// A folder holds the type of each entry.
type folder map[string]fs.FileMode

// newMounts returns the mounts of a Config, the longest base first.
func newMounts(byBase map[string]fs.FS) (mounts []*Mount, err error) {
	for typed, fsys := range byBase {
		base, err := weburl.Parse(typed)
		if err != nil {
			return nil, fmt.Errorf("the key of Mount: %w", err)
		}
		base, _, _ = strings.Cut(weburl.Redact(base), "?")
		mounts = append(mounts, &Mount{Base: strings.TrimSuffix(weburl.Escape(base), "/") + "/", fsys: fsys})
	}
	slices.SortFunc(mounts, func(a, b *Mount) int { return len(b.Base) - len(a.Base) })
	return mounts, nil
}

// MountOf returns the mount that answers a URL, or nil.
func (v *Visit) MountOf(u string) *Mount {
	for _, m := range v.mounts {
		if _, ok := m.pathOf(u); ok {
			return m
		}
	}
	return nil
}

// Spares reports whether a URL is on the host that the visit's start stands in for, by
// a mount. The real host is then sent nothing.
func (v *Visit) Spares(u string) bool {
	return len(v.mounts) > 0 && weburl.Twins(weburl.Split(u).Host, v.named.Host) && v.MountOf(v.named.String()) != nil
}

// pathOf returns the unescaped part of a URL's path that follows the base.
func (m *Mount) pathOf(u string) (rest string, isUnder bool) {
	u, _, _ = strings.Cut(weburl.WithoutFragment(u), "?")
	if rest, isUnder = strings.CutPrefix(u, m.Base); !isUnder {
		return "", u == strings.TrimSuffix(m.Base, "/")
	}
	rest, _ = url.PathUnescape(weburl.Escape(rest)) // Escape left no bad escape
	return rest, true
}

func (m *Mount) folder(name string) (folder, error) {
	if known, ok := m.folders.Load(name); ok {
		return known.(folder), nil
	}
	entries, err := fs.ReadDir(m.fsys, name)
	if err != nil {
		return nil, err
	}
	types := make(folder, len(entries))
	for _, entry := range entries {
		types[entry.Name()] = entry.Type()
	}
	m.folders.Store(name, types)
	return types, nil
}

// A notFound is a path that names no file, with a hint of why if that is not plain.
type notFound struct{ hint string }

func (e notFound) Error() string { return cmp.Or(e.hint, "no such file") }

// find returns the name of the file or folder at a path, with its symbolic links resolved.
func (m *Mount) find(wanted string) (name string, isFolder bool, err error) {
	if dir, file := path.Split(wanted); dir != "" { // most are plain files, in a folder that has been read by that name
		if known, ok := m.folders.Load(dir[:len(dir)-len("/")]); ok && dir != "./" {
			if mode, exists := known.(folder)[file]; exists && mode.IsRegular() {
				return wanted, false, nil
			}
		}
	}
	name, isFolder = ".", true
	for parts, links := strings.Split(wanted, "/"), 0; len(parts) > 0; parts = parts[1:] {
		switch part := parts[0]; {
		case !isFolder:
			return "", false, notFound{}
		case part == ".." && name == ".":
			return "", false, notFound{"it leads outside the folder, by a symbolic link or an escaped slash"}
		case part == "" || part == "." || part == "..":
			name = path.Join(name, part)
			continue
		}
		entries, err := m.folder(name)
		if err != nil {
			return "", false, err
		}
		mode, exists := entries[parts[0]]
		switch {
		case !exists:
			return "", false, entries.missing(parts[0])
		case mode&fs.ModeSymlink != 0:
			target, err := fs.ReadLink(m.fsys, path.Join(name, parts[0]))
			if links++; err != nil || links > maxSymlinks || path.IsAbs(target) {
				return "", false, notFound{"it is a symbolic link that does not stay inside the folder"}
			}
			parts = slices.Insert(parts, 1, strings.Split(target, "/")...)
		case mode.IsDir() || mode.IsRegular():
			name, isFolder = path.Join(name, parts[0]), mode.IsDir()
		default: // a pipe, say, which would block
			return "", false, notFound{}
		}
	}
	return name, isFolder, nil
}

func (f folder) missing(wanted string) notFound {
	for name := range f {
		if strings.EqualFold(name, wanted) {
			return notFound{fmt.Sprintf("the letter case differs from %q", name)}
		}
	}
	return notFound{}
}

// File returns the name of the file that answers a URL, or "" if none does.
func (m *Mount) File(u string) string {
	wanted, _ := m.pathOf(u)
	_, isFolder, err := m.find(wanted)
	if isFolder {
		wanted = path.Join(wanted, indexFile)
		_, isFolder, err = m.find(wanted)
	}
	if err != nil || isFolder {
		return ""
	}
	return path.Join(".", wanted)
}

// IsFolder reports whether a URL names a folder.
func (m *Mount) IsFolder(u string) bool {
	wanted, _ := m.pathOf(u)
	_, isFolder, _ := m.find(wanted)
	return isFolder
}

// Pages returns the URLs of the HTML and Markdown files in the folder at a URL and
// below it, but for those in dot folders and node_modules.
func (m *Mount) Pages(u string) ([]string, error) {
	wanted, _ := m.pathOf(u)
	top, _, err := m.find(wanted)
	if err != nil {
		return nil, err
	}
	return m.appendPages(nil, top)
}

func (m *Mount) appendPages(urls []string, dir string) ([]string, error) {
	entries, err := m.folder(dir)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		switch mode, file := entries[name], path.Join(dir, name); {
		case mode.IsDir() && !strings.HasPrefix(name, ".") && name != "node_modules":
			if urls, err = m.appendPages(urls, file); err != nil {
				return nil, err
			}
		case mode.IsRegular() && pageTypes[strings.ToLower(path.Ext(name))] != "":
			if name == indexFile {
				file = strings.TrimSuffix(file, indexFile)
			}
			urls = append(urls, weburl.Resolve(m.Base, "./"+weburl.EscapeName(file)))
		}
	}
	return urls, err
}

// pageTypes name no charset, so that a page's own declaration holds.
var pageTypes = map[string]string{
	".html": "text/html", ".htm": "text/html", ".xhtml": "application/xhtml+xml",
	".md": "text/markdown", ".markdown": "text/markdown", ".mdx": "text/markdown",
}

func typeOf(name string) string {
	ending := strings.ToLower(path.Ext(name))
	if contentType, ok := pageTypes[ending]; ok {
		return contentType
	}
	return cmp.Or(mime.TypeByExtension(ending), "application/octet-stream")
}

// answer returns a file, or a redirect to the one URL that a folder's index has.
func (m *Mount) answer(req *http.Request, u string) (*http.Response, error) {
	wanted, _ := m.pathOf(u)
	name, isFolder, err := m.find(wanted)
	if err != nil {
		return nil, err
	}
	resp := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: http.NoBody, Request: req, Close: true}
	redirect := func(to string) (*http.Response, error) {
		resp.StatusCode, resp.Header["Location"] = http.StatusMovedPermanently, []string{to + u[len(u)-len(queryOf(u)):]}
		return resp, nil
	}
	switch {
	case isFolder && !strings.HasSuffix(req.URL.Path, "/"):
		return redirect(strings.TrimSuffix(u, queryOf(u)) + "/")
	case !isFolder && path.Base(wanted) == indexFile:
		return redirect("./")
	case isFolder:
		wanted = path.Join(name, indexFile)
		if name, isFolder, err = m.find(wanted); err != nil || isFolder {
			return nil, notFound{"the folder has no " + indexFile}
		}
	}
	file, err := m.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	resp.Body, resp.ContentLength = file, -1
	resp.Header["Content-Type"] = []string{typeOf(wanted)}
	if info, err := file.Stat(); err == nil {
		if resp.ContentLength = info.Size(); !info.ModTime().IsZero() {
			resp.Header["Last-Modified"] = []string{info.ModTime().UTC().Format(http.TimeFormat)}
		}
	}
	return resp, nil
}

// queryOf returns a URL's query with its "?", or "".
func queryOf(u string) string {
	if i := strings.IndexByte(u, '?'); i >= 0 {
		return u[i:]
	}
	return ""
}
