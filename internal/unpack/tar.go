package unpack

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"strconv"

	"github.com/urltrack/urltrack/internal/unpack/codec"
	"github.com/urltrack/urltrack/internal/unpack/fault"
)

// The layout of a tar header.
const (
	tarBlock    = 512
	tarNameEnd  = 100
	tarSize     = 124
	tarSizeEnd  = 136
	tarSum      = 148
	tarSumEnd   = 156
	tarTypeFlag = 156
)

func octal(field []byte) (int64, error) {
	digits, _, _ := bytes.Cut(bytes.TrimLeft(field, " \x00"), []byte{0})
	return strconv.ParseInt(string(bytes.TrimSpace(digits)), 8, 64)
}

// isTar checks a header's checksum, as old archives have no magic. Some summed signed bytes.
func isTar(r *bufio.Reader) bool { return isTarHeader(peek(r, tarBlock)) }

func isTarHeader(head []byte) bool {
	if len(head) < tarBlock || bytes.IndexByte(head[:tarSumEnd], 0) < 0 {
		return false
	}
	want, err := octal(head[tarSum:tarSumEnd])
	var unsigned, signed int64
	for i, c := range head {
		if tarSum <= i && i < tarSumEnd {
			c = ' '
		}
		unsigned, signed = unsigned+int64(c), signed+int64(int8(c))
	}
	return err == nil && (want == unsigned || want == signed)
}

// tar reads every regular member, also of archives joined end to end. Like GNU
// tar, it asks for no end mark, and lets anything follow one.
func (w *walker) tar(in *input) error {
	for isTar(in.Reader) {
		if whole, err := w.tarMember(in); err != nil || !whole {
			return err
		}
		switch next := peek(in.Reader, tarBlock); {
		case len(next) == 0 || next[0] == 0 && !isTar(in.Reader):
			codec.SkipZeros(in.Reader)
		case len(next) == tarBlock && !isTar(in.Reader):
			w.note(in.place, fault.Damaged("tar: a member's header is broken"))
		case len(next) < tarBlock && bytes.IndexByte(next, 0) >= 0:
			return fault.Damaged("tar: it breaks off in a member's header")
		}
	}
	return w.rest(in)
}

// tarMember reads one member and its padding, and reports whether it got to their end.
func (w *walker) tarMember(in *input) (whole bool, err error) {
	counted := &tarSource{r: in}
	archive := tar.NewReader(counted)
	header, err := archive.Next()
	var content io.Reader = archive
	if errors.Is(err, tar.ErrHeader) { // its checksum is right, so only a field is odd
		header, err = lenientHeader(counted)
		content = exactly(counted, header.Size)
	}
	if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
		return false, damaged("tar", unexpected(err))
	}
	if content = w.labelled("tar", content); isSparse(header) {
		content = w.budget.Growing(content)
	}
	if whole, err = w.readWhole(content, in.member(header.Name), header.FileInfo().Mode().IsRegular()); whole {
		_, _ = in.Discard(int(-counted.n & (tarBlock - 1))) // the last member's may be missing
	}
	return whole, err
}

// A tarSource counts what is read of a member, and keeps the last block.
type tarSource struct {
	r    io.Reader
	n    int64
	last [tarBlock]byte
}

func (s *tarSource) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	kept := copy(s.last[:], s.last[min(n, tarBlock):])
	copy(s.last[kept:], p[max(0, n-tarBlock):n])
	s.n += int64(n)
	return n, err
}

// lenientHeader takes the name and the size from the header that archive/tar gave up on.
func lenientHeader(source *tarSource) (*tar.Header, error) {
	block := source.last[:]
	switch {
	case isTarHeader(block):
	case source.n%tarBlock != 0: // it stopped in an extended header, without which the member can still be read
		return &tar.Header{Typeflag: tar.TypeDir}, nil
	default:
		return &tar.Header{}, tar.ErrHeader
	}
	name, _, _ := bytes.Cut(block[:tarNameEnd], []byte{0})
	size, err := octal(block[tarSize:tarSizeEnd])
	if err != nil || size < 0 {
		return &tar.Header{}, tar.ErrHeader
	}
	return &tar.Header{Name: string(name), Size: size, Typeflag: cmp.Or(block[tarTypeFlag], tar.TypeReg)}, nil
}

func isSparse(h *tar.Header) bool {
	return h.Typeflag == tar.TypeGNUSparse || h.PAXRecords["GNU.sparse.size"] != "" || h.PAXRecords["GNU.sparse.realsize"] != ""
}
