package unpack

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"strconv"

	"github.com/klauspost/compress/zip"

	"github.com/urltrack/urltrack/internal/unpack/codec"
	"github.com/urltrack/urltrack/internal/unpack/fault"
)

// isTar checks the first header's checksum, as old archives have no magic.
func isTar(r *bufio.Reader) bool {
	const sumStart, sumEnd = 148, 156
	head := peek(r, headSize)
	if len(head) < headSize || bytes.IndexByte(head[:sumEnd], 0) < 0 {
		return false
	}
	want, err := strconv.ParseInt(string(bytes.Trim(head[sumStart:sumEnd], " \x00")), 8, 0)
	for i, c := range head {
		if sumStart <= i && i < sumEnd {
			c = ' '
		}
		want -= int64(c)
	}
	return err == nil && want == 0
}

// tar reads every regular member, also of archives joined end to end.
func (w *walker) tar(in *input) error {
	for isTar(in.Reader) {
		if err := w.tarMembers(in); err != nil {
			return err
		}
		codec.SkipZeros(in.Reader)
	}
	return w.rest(in)
}

func (w *walker) tarMembers(in *input) error {
	archive := tar.NewReader(in)
	for {
		header, err := archive.Next()
		if err == io.EOF {
			return nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return damaged("tar", err)
		}
		if !header.FileInfo().Mode().IsRegular() {
			continue
		}
		content := labelled("tar", archive)
		if isSparse(header) {
			content = w.growing(content)
		}
		if err := w.read(content, in.member(header.Name)); err != nil {
			return err
		}
		if _, err := archive.Read(nil); err != nil && err != io.EOF {
			return nil // it broke off in this member, which has said so
		}
	}
}

func isSparse(h *tar.Header) bool {
	return h.Typeflag == tar.TypeGNUSparse || h.PAXRecords["GNU.sparse.size"] != "" || h.PAXRecords["GNU.sparse.realsize"] != ""
}

const zipBzip2 = 12

// unsupportedZipMethods names the ways to compress a member that are in use but not read.
var unsupportedZipMethods = map[uint16]string{1: "shrink", 6: "implode", 9: "deflate64", 14: "lzma", 93: "zstd", 95: "xz", 98: "PPMd"}

// launcher returns the script that makes the zip file after it a program, as in a pyz or a jar.
func launcher(r *bufio.Reader) []byte {
	head := peek(r, r.Size())
	return head[:bytes.Index(head, []byte("\n"+zipMagic))+1]
}

func hasLauncher(r *bufio.Reader) bool { return len(launcher(r)) > 0 }

func (w *walker) launchedZip(in *input) error {
	if err := w.text(bytes.NewReader(launcher(in.Reader)), in.place); err != nil {
		return err
	}
	return w.zip(in)
}

// zip reads every regular member.
func (w *walker) zip(in *input) error {
	file, err := w.randomAccess(in)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, file.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		w.note(in.place, errors.New("damaged zip: its directory is missing or broken"))
		if archive, err = w.salvageZip(file); archive == nil {
			return err
		}
	}
	archive.RegisterDecompressor(zipBzip2, func(r io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(r)) })
	if isOffice, err := w.office(archive, in.place); isOffice {
		return err
	}
	for _, f := range archive.File {
		if f.Mode()&(fs.ModeDir|fs.ModeSymlink) == 0 { // what was zipped from a pipe has a pipe's mode
			w.zipMember(f, in.member(f.Name), w.read)
		}
	}
	return nil
}

// zipMember passes f's content to read, and notes any failure.
func (w *walker) zipMember(f *zip.File, at place, read func(io.Reader, place) error) {
	if w.stop != nil {
		return
	}
	content, err := w.openZipMember(f)
	if err == nil {
		defer content.Close()
		err = read(labelled("zip", content), at)
	}
	w.note(at, err)
}

func (w *walker) openZipMember(f *zip.File) (io.ReadCloser, error) {
	if f.Flags&1 != 0 {
		return nil, fault.ErrPassword
	}
	if name, ok := unsupportedZipMethods[f.Method]; ok {
		return nil, fault.Compression(name)
	}
	// A member cannot outgrow its stated size, so a bomb is refused unopened.
	if err := w.budget.Grow(int64(min(f.UncompressedSize64, math.MaxInt64/2))); err != nil {
		return nil, err
	}
	content, err := f.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, fault.Compression(fmt.Sprint("zip method ", f.Method))
	}
	return content, damaged("zip", unexpected(err))
}
