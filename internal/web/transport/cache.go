package transport

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

const (
	soundFor   = 24 * time.Hour      // how long an outside link's verdict holds
	unusedFor  = 30 * 24 * time.Hour // after which an entry is deleted
	trimEvery  = 24 * time.Hour
	trimMarker = "trimmed"
)

// A diskCache keeps answers so that a later run can ask whether they have changed. It
// never answers by itself. An entry is one file, whole or ignored, so that any may be
// deleted at any time, and processes may share the folder.
type diskCache struct {
	client *Client
	dir    string

	trimOnce, warnOnce sync.Once
}

// An entryHead is the first line of an entry, which the body follows.
type entryHead struct {
	Header   http.Header `json:"header"`
	Varied   string      `json:"varied"` // a digest of the request's headers that Vary names
	Checksum uint32      `json:"checksum"`
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:])
}

func (c *diskCache) path(key ...string) string {
	name := digest(key...)
	return filepath.Join(c.dir, name[:2], name)
}

var entryName = lazy.Regexp(`^[0-9a-f]{64}`)

// identity tells apart those who may be shown different pages at one URL.
func (c *diskCache) identity(req *http.Request, r *route) (parts []string) {
	signedIn := r.visit.SignedIn() || carriesCredentials(req, r)
	for _, name := range slices.Sorted(maps.Keys(req.Header)) {
		switch {
		case name == "Cookie" && !signedIn:
			// Those of an anonymous visit are new in each run. Only its start URL can have made them a login.
			parts = append(parts, r.visit.named.User, r.visit.named.String())
		case mayHoldCredential(name):
			parts = append(append(parts, name), req.Header[name]...)
		}
	}
	if c.client.hasClientCertificate() {
		certificate := "chosen for each connection"
		if all := c.client.Transport.TLSClientConfig.Certificates; len(all) > 0 && len(all[0].Certificate) > 0 {
			certificate = string(all[0].Certificate[0])
		}
		parts = append(parts, certificate)
	}
	return parts
}

func varied(req *http.Request, answer http.Header) string {
	var parts []string
	for name := range strings.SplitSeq(strings.Join(answer["Vary"], ","), ",") {
		parts = append(parts, strings.Join(req.Header.Values(strings.TrimSpace(name)), "\n"))
	}
	return digest(parts...)
}

func forbidsStoring(header http.Header) bool {
	return httpguts.HeaderValuesContainsToken(header["Cache-Control"], "no-store") || httpguts.HeaderValuesContainsToken(header["Vary"], "*")
}

// roundTrip sends a request with the conditions of its entry, and turns a 304 into that entry's answer.
func (c *diskCache) roundTrip(req *http.Request, r *route, send func(*http.Request) (*http.Response, error)) (*http.Response, error) {
	hasConditions := req.Header["If-None-Match"] != nil || req.Header["If-Modified-Since"] != nil || req.Header["Range"] != nil
	if req.Method != http.MethodGet || hasConditions || forbidsStoring(req.Header) {
		return send(req)
	}
	c.trimOnce.Do(c.trim)
	path := c.path(append(c.identity(req, r), req.Host, req.URL.String())...)
	head, body, found := readEntry(path)
	asked := req
	if found = found && head.Varied == varied(req, head.Header); found {
		asked = req.Clone(req.Context())
		for condition, validator := range map[string]string{"If-None-Match": "Etag", "If-Modified-Since": "Last-Modified"} {
			if value := head.Header.Get(validator); value != "" {
				asked.Header.Set(condition, value)
			}
		}
	}
	resp, err := send(asked)
	switch {
	case err != nil:
		return nil, err
	case found && resp.StatusCode == http.StatusNotModified:
		resp.Body.Close()
		for name, values := range resp.Header {
			if !strings.HasPrefix(name, "Content-") {
				head.Header[name] = values
			}
		}
		resp.StatusCode, resp.Status, resp.Header = http.StatusOK, "200 OK", head.Header
		resp.Body, resp.ContentLength, r.unchanged = io.NopCloser(bytes.NewReader(body)), int64(len(body)), true
		_ = os.Chtimes(path, time.Time{}, time.Now()) // if it is gone, it is fetched again
	case resp.StatusCode == http.StatusOK && hasValidator(resp.Header) && !forbidsStoring(resp.Header):
		head = entryHead{Header: resp.Header.Clone(), Varied: varied(req, resp.Header)}
		head.Header.Del("Set-Cookie")
		resp.Body = &recorder{ReadCloser: resp.Body, size: resp.ContentLength, done: func(body []byte) { c.writeEntry(path, head, body) }}
	}
	if found && forbidsStoring(resp.Header) {
		os.Remove(path)
	}
	return resp, nil
}

// hasValidator reports whether a later request could tell that an answer has changed.
// A date of this very second could not, as the page may change again within it.
func hasValidator(header http.Header) bool {
	modified := header.Get("Last-Modified")
	return header.Get("Etag") != "" || modified != "" && modified != header.Get("Date")
}

// A recorder hands over a body once all of it has been read.
type recorder struct {
	io.ReadCloser
	size int64 // -1 if unknown
	read []byte
	done func(body []byte)
}

func (r *recorder) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.read = append(r.read, p[:n]...)
	if (errors.Is(err, io.EOF) || int64(len(r.read)) == r.size) && r.done != nil {
		r.done(r.read)
		r.done = nil
	}
	return n, err
}

func readEntry(path string) (head entryHead, body []byte, found bool) {
	file, err := os.ReadFile(path)
	line, body, _ := bytes.Cut(file, []byte("\n"))
	found = err == nil && json.Unmarshal(line, &head) == nil && head.Header != nil && head.Checksum == crc32.ChecksumIEEE(body)
	return head, body, found
}

func (c *diskCache) writeEntry(path string, head entryHead, body []byte) {
	head.Checksum = crc32.ChecksumIEEE(body)
	c.write(path, func(w io.Writer) error {
		if err := json.NewEncoder(w).Encode(head); err != nil {
			return err
		}
		_, err := w.Write(body)
		return err
	})
}

// write replaces a file, for its owner alone. It does not sync, as a damaged entry is
// only a miss. A failure costs the next run time and nothing else, so it is logged once.
func (c *diskCache) write(path string, content func(io.Writer) error) {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	var file *os.File
	if err == nil {
		file, err = os.CreateTemp(filepath.Dir(path), filepath.Base(path))
	}
	if err == nil {
		out := bufio.NewWriter(file)
		if err = errors.Join(content(out), out.Flush(), file.Close()); err == nil {
			err = os.Rename(file.Name(), path)
		}
		if err != nil {
			os.Remove(file.Name())
		}
	}
	if err != nil {
		c.warnOnce.Do(func() { c.client.Logger.Warn("the cache cannot be written", "error", err) })
	}
}

func modifiedWithin(path string, d time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()).Abs() < d
}

func (c *diskCache) touch(path string) {
	c.write(path, func(io.Writer) error { return nil })
	_ = os.Chtimes(path, time.Time{}, time.Now()) // the file system's clock may differ
}

// trim deletes, about once a day, the entries that have long been unused.
func (c *diskCache) trim() {
	marker := filepath.Join(c.dir, trimMarker)
	if modifiedWithin(marker, trimEvery) {
		return
	}
	c.touch(marker)
	entries, _ := fs.Glob(os.DirFS(c.dir), "??/*") // the pattern is good
	for _, entry := range entries {
		if path := filepath.Join(c.dir, entry); entryName().MatchString(filepath.Base(path)) && !modifiedWithin(path, unusedFor) {
			os.Remove(path)
		}
	}
}

// WasSound reports whether NoteSound was called for a URL in the last day, by any
// Client with the same CacheDir.
func (c *Client) WasSound(url string) bool {
	return c.cache != nil && modifiedWithin(c.cache.path("sound", url), soundFor)
}

// NoteSound remembers that a link works.
func (c *Client) NoteSound(url string) {
	if c.cache != nil {
		c.cache.touch(c.cache.path("sound", url))
	}
}
