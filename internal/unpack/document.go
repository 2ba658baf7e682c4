package unpack

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/zip"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/office"
	"github.com/urltrack/urltrack/internal/unpack/pdf"
)

// office reads archive if it is an Office document.
func (w *walker) office(archive *zip.Reader, at place) (isOffice bool, err error) {
	names := make([]string, len(archive.File))
	for i, f := range archive.File {
		names[i] = f.Name
	}
	if !office.Is(names) {
		return false, nil
	}
	files := make(map[string]*zip.File, len(names))
	for _, f := range archive.File {
		files[f.Name] = f
	}
	return true, office.Read(officeArchive{w, at, files}, names, &w.budget, w.output(at))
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

// ole scans one of Microsoft's compound files as it is, unless it is the
// wrapping of a docx, xlsx or pptx that was saved with a password.
func (w *walker) ole(in *input) error {
	const (
		entrySize = 128 // of the directory, wherever in the file that lies
		encrypted = "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00\x00\x00"
	)
	file, err := w.randomAccess(in)
	if err != nil {
		return err
	}
	entries := bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), 64<<10)
	if isCutOLE(peek(entries, headSize), file.Size()) {
		w.note(in.place, errors.New("damaged Office file: its directory is missing"))
	}
	for err == nil {
		if startsWith(entries, encrypted) {
			return fault.ErrPassword
		}
		_, err = entries.Discard(entrySize)
	}
	return w.text(file, in.place)
}

// isCutOLE reports whether a compound file ends before its directory's first sector does.
func isCutOLE(head []byte, size int64) bool {
	const sectorShift, directorySector = 30, 48
	if len(head) < headSize || head[sectorShift] != 9 && head[sectorShift] != 12 {
		return false
	}
	return (int64(le.Uint32(head[directorySector:]))+2)<<head[sectorShift] > size
}

func isPDF(r *bufio.Reader) bool {
	_, ok := pdf.Detect(r)
	return ok
}

func (w *walker) pdf(in *input) error {
	if lead, _ := pdf.Detect(in.Reader); len(lead) > 0 {
		if err := w.text(bytes.NewReader(lead), in.place); err != nil {
			return err
		}
	}
	file, err := w.randomAccess(in)
	if err != nil {
		return err
	}
	in.depth++ // it is a container to its attachments
	return pdf.Read(file, &w.budget, pdf.Output{
		Output: w.output(in.place),
		Failed: func(member string, err error) { w.note(in.member(member), err) },
		Attachment: func(name string, content io.Reader) error {
			if in.depth > maxDepth {
				return errTooDeep
			}
			return w.read(content, in.member(name))
		},
	})
}
