package unpack

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"strconv"

	"github.com/urltrack/urltrack/internal/unpack/email"
)

// isCalendar knows iCalendar and vCard, which fold their lines anywhere.
func isCalendar(r *bufio.Reader) bool {
	head := bytes.TrimLeft(bytes.TrimPrefix(peek(r, 64), []byte(bom)), "\r\n")
	return hasPrefixFold(head, "BEGIN:VCALENDAR") || hasPrefixFold(head, "BEGIN:VEVENT") || hasPrefixFold(head, "BEGIN:VCARD")
}

func hasPrefixFold(s []byte, prefix string) bool {
	return len(s) >= len(prefix) && s[0]|0x20 == prefix[0]|0x20 && bytes.EqualFold(s[:len(prefix)], []byte(prefix))
}

// calendar reads the unfolded text, and then the files that are attached in it.
func (w *walker) calendar(in *input) error {
	lines := in.Reader
	if in.decode != nil {
		lines = bufio.NewReaderSize(in.decode(in), inputSize)
	}
	if head := peek(lines, headSize); bytes.IndexByte(head, '\n') < 0 {
		lines = bufio.NewReaderSize(withLF(lines), inputSize)
	}
	u := &unfolder{w: w, in: lines, padding: paddingOf(peek(lines, headSize)), atStart: true}
	if err := w.text(u, in.as(Raw)); err != nil {
		return err
	}
	for i, digits := range u.attached {
		content := base64.NewDecoder(base64.RawStdEncoding, bytes.NewReader(bytes.TrimRight(digits, "=")))
		if err := w.read(w.labelled("attachment", content), in.member("attachment "+strconv.Itoa(i+1))); err != nil {
			return err
		}
	}
	return nil
}

// An unfolder joins folded lines and undoes their escapes. It puts each line end
// that it takes out back at the next space, so that a URL keeps its line's number.
type unfolder struct {
	w   *walker
	in  *bufio.Reader
	out bytes.Buffer
	err error

	padding int // see paddingOf

	atStart  bool // of a property
	quoted   bool // it is in quoted-printable, as vCard 2.1 allows
	attaches bool // it is a file in base64
	escaped  bool // a backslash came last
	owed     int  // line ends
	attached [][]byte
}

func (u *unfolder) Read(p []byte) (int, error) {
	for u.out.Len() < len(p) && u.err == nil {
		u.err = u.nextLine()
	}
	if u.out.Len() == 0 {
		return 0, u.err
	}
	return u.out.Read(p)
}

func (u *unfolder) nextLine() error {
	line, err := u.in.ReadSlice('\n')
	text := withoutPadding(line, u.padding)
	mayBeCut := endsInAddedBlanks(text)
	if u.atStart {
		text = u.beginProperty(text)
	}
	softBreak := u.quoted && bytes.HasSuffix(text, []byte("="))
	if u.quoted {
		text = email.DecodeQuoted(nil, text)
	}
	if u.attaches {
		last := &u.attached[len(u.attached)-1]
		*last = append(*last, bytes.TrimSpace(text)...)
		if err := u.w.budget.Hold(2 * len(line)); err != nil {
			return err
		}
	} else if mayBeCut && err == nil {
		u.write(bytes.TrimRight(text, " \t"))
		u.out.WriteString(cutMark + " ")
	} else {
		u.write(text)
	}
	if u.atStart = false; errors.Is(err, bufio.ErrBufferFull) {
		return nil
	}
	if err != nil || len(peek(u.in, 1)) == 0 { // a whole file ends in END, so any other last word may go on
		u.out.WriteString(cutMark)
	}
	if err != nil {
		return err
	}
	if u.owed++; softBreak {
		return nil
	}
	if startsWith(u.in, " ") || startsWith(u.in, "\t") {
		_, err = u.in.Discard(1)
		return err
	}
	u.atStart, u.escaped = true, false
	u.endWord()
	return nil
}

// endsInAddedBlanks reports whether an editor may have put blanks at the end of a line, and so inside a folded
// word. The line then ends in several, or is longer with them than the standard allows.
func endsInAddedBlanks(line []byte) bool {
	const longestLine = 75
	blanks := len(line) - len(bytes.TrimRight(line, " \t"))
	return blanks > 1 || blanks == 1 && len(line) > longestLine
}

// beginProperty notes how a property is encoded, and returns what there is to read of its first line.
func (u *unfolder) beginProperty(line []byte) []byte {
	name, value, _ := bytes.Cut(line, []byte(":"))
	u.quoted, u.attaches = false, false
	if bytes.IndexByte(name, ';') < 0 {
		return line
	}
	name = bytes.ToUpper(name)
	u.quoted = bytes.Contains(name, []byte("QUOTED-PRINTABLE"))
	if u.attaches = bytes.HasPrefix(name, []byte("ATTACH;")) && bytes.Contains(name, []byte("=BASE64")); !u.attaches {
		return line
	}
	u.attached = append(u.attached, nil)
	return value
}

func (u *unfolder) write(text []byte) {
	for _, c := range text {
		escaped := u.escaped
		switch u.escaped = c == '\\' && !escaped; {
		case u.escaped:
		case c == ' ' || c == '\n' || c == '\r' || escaped && c|0x20 == 'n':
			u.endWord()
		default:
			u.out.WriteByte(c)
		}
	}
}

func (u *unfolder) endWord() {
	if u.owed == 0 {
		u.out.WriteByte(' ')
	}
	for ; u.owed > 0; u.owed-- {
		u.out.WriteByte('\n')
	}
}
