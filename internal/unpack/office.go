package unpack

import (
	"io"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/urltrack/urltrack/internal/unpack/office"
)

// office reads archive if it is a document.
func (w *walker) office(archive *zip.Reader, at place) (isOffice bool, err error) {
	names := make([]string, len(archive.File))
	for i, f := range archive.File {
		names[i] = strings.TrimPrefix(strings.ReplaceAll(f.Name, `\`, "/"), "/") // as Word takes them
	}
	if !office.MayBe(names) {
		return false, nil
	}
	files := make(map[string]*zip.File, len(names))
	for i, f := range archive.File {
		files[names[i]] = f
	}
	at.inDocument = true
	return office.Read(officeArchive{w, at, files}, names, &w.budget, w.output(at))
}

// officeArchive implements office.Archive.
type officeArchive struct {
	w     *walker
	at    place
	files map[string]*zip.File
}

func (a officeArchive) Part(name string, read func(io.Reader) error) {
	if f := a.files[name]; f != nil {
		a.w.zipMember(f, a.at.member(name), func(r io.Reader, _ place) error { return read(r) })
	}
}

func (a officeArchive) Embedded(name string) {
	a.w.zipMember(a.files[name], a.at.member(name), a.w.read)
}
