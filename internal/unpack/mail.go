package unpack

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"slices"
	"strconv"

	"github.com/urltrack/urltrack/internal/unpack/email"
	"github.com/urltrack/urltrack/internal/unpack/limit"
)

// maxMultiparts is how deep the multiparts of one message may nest.
const maxMultiparts = 50

// mail reads a message, or each message of a mailbox.
func (w *walker) mail(in *input) error {
	_, _ = in.Discard(in.visited) // buffered, so it cannot fail
	if n := email.Preamble(in.Reader); n > 0 {
		if err := w.text(io.LimitReader(in, int64(n)), in.place); err != nil {
			return err
		}
	}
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
	return header, w.extracted(header.Text, in.place, Text)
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
		return errSealed
	case header.Boundary() != "":
		return w.multipart(header, in, level)
	}
	content, at := header.Content(in.Reader), in.member(header.Filename())
	at.decode, at.mayHoldFiles = in.decode, header.MayHoldUUEncoded()
	if header.Type == "text/html" {
		at.kind = HTML
	}
	if err := w.read(content, at); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, content); err != nil {
		return err
	}
	return w.text(in, in.member("")) // what a mailing list appended to base64
}

// multipart reads each part, and the text before and after them. So a message
// whose boundary never comes is scanned as it is.
func (w *walker) multipart(header *email.Header, in *input, level int) error {
	if level == maxMultiparts {
		return limit.Error("multiparts are nested more than 50 deep")
	}
	defer w.budget.ReleaseTo(w.budget.Held())
	parts := email.Parts(in.Reader, header.Boundary())
	if err := w.text(parts, in.member("")); err != nil {
		return err
	}
	if header.Type == "multipart/alternative" {
		w.alternativeParts(parts, in.member(""), level+1)
	} else {
		for w.stop == nil && parts.Next() {
			_ = w.readAs(parts, in.member(""), func(w *walker, part *input) error { return w.entity(part, level+1) })
		}
	}
	return w.text(in, in.member(""))
}

// alternativeParts reads the forms of a message, the richest first. HTML is
// read at once, and poorer forms are held until no richer one can follow.
func (w *walker) alternativeParts(parts *email.Splitter, at place, level int) {
	type form struct {
		header *email.Header
		body   io.Reader
	}
	group := w.beginGroup()
	defer group.end()
	shown := false
	read := func(f form) {
		isForm := f.header.Richness() != email.Attachment
		if w.VisibleText && shown && isForm {
			return
		}
		shown = shown || isForm
		group.nextPart()
		_ = w.readAs(f.body, at, func(w *walker, in *input) error {
			return cmp.Or(w.extracted(f.header.Text, at, Text), w.body(f.header, in, level))
		})
	}
	var held []form
	for w.stop == nil && parts.Next() {
		part := w.open(parts, at)
		header := email.ReadHeader(part.Reader)
		switch richness := header.Richness(); {
		case w.VisibleText && isBlank(part.Reader):
		case richness >= email.HTML || richness == email.Attachment || len(held) == maxHeldForms:
			read(form{header, part})
		default:
			body, err := w.hold(part)
			if w.note(at, err); err == nil {
				held = append(held, form{header, body})
			}
		}
		part.close()
	}
	slices.SortStableFunc(held, func(a, b form) int { return cmp.Compare(b.header.Richness(), a.header.Richness()) })
	for _, f := range held {
		read(f)
	}
}

const maxHeldForms = 8

func isBlank(r *bufio.Reader) bool {
	head := peek(r, headSize)
	return len(head) < headSize && len(bytes.TrimSpace(head)) == 0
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
