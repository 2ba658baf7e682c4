package unpack

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/urltrack/urltrack/internal/unpack/email"
)

// maxMultiparts is how deep the multiparts of one message may nest.
const maxMultiparts = 50

// mail reads a message, or each message of a mailbox.
func (w *walker) mail(in *input) error {
	messages := email.Mailbox(in.Reader)
	if messages == nil {
		return w.entity(in, 0)
	}
	for n := 1; w.stop == nil; n++ {
		message := w.open(messages, in.member("message "+strconv.Itoa(n)))
		w.note(message.place, w.entity(message, 0))
		message.close()
		if !messages.Next() {
			break
		}
	}
	return nil
}

// entity reads the header and the body that in holds, level multiparts deep.
func (w *walker) entity(in *input, level int) error {
	header, err := w.header(in)
	if err != nil {
		return err
	}
	return w.body(header, in, level)
}

func (w *walker) header(in *input) (*email.Header, error) {
	header := email.ReadHeader(in.Reader)
	return header, w.text(bytes.NewReader(header.Text), in.place)
}

// body decodes the rest of in as header says, and reads it like any file.
func (w *walker) body(header *email.Header, in *input, level int) (err error) {
	// Text may start with a header that it quotes, or be a log of them. That is no nesting.
	for {
		if decode := header.TextDecoder(); decode != nil {
			in.decode = decode
		}
		if !header.Bare() || !email.SkipToHeader(in.Reader) {
			break
		}
		if header, err = w.header(in); err != nil {
			return err
		}
	}
	switch {
	case header.Encrypted():
		return errors.New("encrypted: save a decrypted copy of the message")
	case header.Boundary() != "":
		return w.multipart(header, in, level)
	}
	content, err := header.Content(in.Reader)
	if err != nil {
		return err
	}
	at := in.member(header.Filename())
	at.decode = in.decode
	if err := w.read(content, at); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, content); err != nil {
		return err
	}
	return w.text(in, in.place) // what a mailing list appended to base64
}

// multipart reads each part, and the text before and after them. So a message
// whose boundary never comes is scanned as it is.
func (w *walker) multipart(header *email.Header, in *input, level int) error {
	if level == maxMultiparts {
		return fmt.Errorf("%w: multiparts are nested more than %d deep", ErrLimit, maxMultiparts)
	}
	defer w.budget.ReleaseTo(w.budget.Held())
	parts := email.Parts(in.Reader, header.Boundary())
	if err := w.text(parts, in.place); err != nil {
		return err
	}
	var best alternative
	for w.stop == nil && parts.Next() {
		part := w.open(parts, in.member(""))
		partHeader, err := w.header(part)
		if err == nil && header.Type == "multipart/alternative" && partHeader.Richness() != email.Attachment {
			err = w.offer(&best, partHeader, part, level+1)
		} else if err == nil {
			err = w.body(partHeader, part, level+1)
		}
		w.note(part.place, err)
		part.close()
	}
	if best.held != nil {
		part := w.open(best.held, in.member(""))
		w.note(part.place, w.body(best.header, part, level+1))
		part.close()
	}
	return w.text(in, in.place)
}

// An alternative is the richest form of a message met so far.
type alternative struct {
	richness email.Richness
	header   *email.Header
	held     io.Reader // its body, unless that has been read
}

// offer makes part the best alternative if it is. HTML is read at once;
// a poorer form is held until no richer one can follow.
func (w *walker) offer(best *alternative, header *email.Header, part *input, level int) (err error) {
	richness := header.Richness()
	head := peek(part.Reader, headSize)
	blank := len(head) < headSize && len(bytes.TrimSpace(head)) == 0
	if blank || richness <= best.richness && richness != email.Multipart {
		return nil
	}
	if richness >= email.HTML {
		*best = alternative{richness: richness}
		return w.body(header, part, level)
	}
	held, err := w.hold(part)
	if err == nil {
		*best = alternative{richness, header, held}
	}
	return err
}

// isMailWithCR knows mail whose lines end as on the classic Mac OS.
func isMailWithCR(r *bufio.Reader) bool {
	head := peek(r, 8*headSize)
	return bytes.IndexByte(head, '\n') < 0 && bytes.IndexByte(head, '\r') >= 0 &&
		email.Detect(bufio.NewReader(withLF(bytes.NewReader(head))))
}

func (w *walker) mailWithCR(in *input) error {
	return w.read(withLF(in), in.place)
}

func withLF(r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
		return n, err
	})
}
