package transport

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

var errEncoding = errors.New("unsupported Content-Encoding")

const (
	maxCodings    = 4
	maxZstdWindow = 8 << 20 // RFC 9659
)

// contentCodings returns the compressions of a body, outermost first. Like a
// browser, it passes over labels such as "none" and "utf-8".
func contentCodings(header http.Header) (codings []string) {
	for _, line := range header["Content-Encoding"] {
		for coding := range strings.SplitSeq(strings.ToLower(line), ",") {
			switch coding = strings.TrimPrefix(strings.TrimSpace(coding), "x-"); coding {
			case "gzip", "deflate", "br", "zstd", "compress":
				codings = append(codings, coding)
			}
		}
	}
	slices.Reverse(codings)
	return codings
}

// A decoder reads a body through its codings.
type decoder struct {
	io.Reader
	cleanups []func()
}

// newDecoder returns io.EOF for an empty body. The decoder is to be closed even on error.
func newDecoder(body io.Reader, codings []string, maxBytes int64) (*decoder, error) {
	d := &decoder{Reader: body}
	if len(codings) > maxCodings {
		return d, fmt.Errorf("%w: over %d layers", errEncoding, maxCodings)
	}
	for i, coding := range codings {
		if i > 0 { // a middle layer could grow without end, and unpack to nothing
			d.Reader = io.LimitReader(d.Reader, maxBytes+1<<20)
		}
		if err := d.undo(coding); err != nil {
			return d, err
		}
	}
	return d, nil
}

func (d *decoder) undo(coding string) error {
	if coding == "gzip" {
		unzip := gzipReaders.Get().(*gzipReader)
		unzip.packed.Reset(d.Reader)
		d.Reader, d.cleanups = unzip, append(d.cleanups, func() { gzipReaders.Put(unzip) })
		return unzip.nextMember()
	}
	packed := bufio.NewReader(d.Reader)
	head, err := packed.Peek(2)
	if len(head) == 0 {
		return err
	}
	switch {
	case coding == "br":
		d.Reader = brotli.NewReader(packed)
	case coding == "zstd":
		unpacked, err := zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return err
		}
		d.Reader, d.cleanups = unpacked, append(d.cleanups, unpacked.Close)
	case coding == "deflate" && isZlib(head):
		d.Reader, err = zlib.NewReader(packed)
		return err
	case coding == "deflate": // some servers leave out the zlib wrapper
		d.Reader = flate.NewReader(packed)
	default:
		return fmt.Errorf("%w %q", errEncoding, coding)
	}
	return nil
}

// isZlib checks the method and the check bits of a header (RFC 1950).
func isZlib(head []byte) bool {
	return len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0
}

func (d *decoder) close() {
	for _, cleanup := range d.cleanups {
		cleanup()
	}
}
