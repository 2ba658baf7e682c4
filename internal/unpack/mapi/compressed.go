package mapi

import (
	"cmp"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/limit"
	"github.com/urltrack/urltrack/internal/unpack/record"
)

// preset is what the dictionary starts with, as [MS-OXRTFCP] lays down.
const preset = `{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor MS Sans ` +
	`SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0` +
	"\r\n" + `\par \pard\plain\f0\fs20\b\i\u\tab\tx`

// Decompress returns a message's RTF. With an error, it returns what came before it.
func Decompress(packed []byte, budget *limit.Budget) ([]byte, error) {
	const window, mostGrowth = 4096, 9
	r := record.At(packed, 4)
	size, method, _ := r.U32(), string(r.Bytes(4)), r.U32()
	switch method {
	case "MELA":
		return r.Data, nil
	case "LZFu":
	default:
		return nil, fault.Damaged("message: its RTF is compressed in no known way")
	}
	size = min(size, mostGrowth*len(r.Data))
	if err := cmp.Or(budget.Grow(int64(size)), budget.Hold(size)); err != nil {
		return nil, err
	}
	// The dictionary is a ring, and so the same as the last 4 KiB of out.
	out := append(make([]byte, window, window+len(preset)+size), preset...)
	start := len(out)
	for len(r.Data) > 0 && len(out) < start+size {
		for flags := r.U8() | 1<<8; flags > 1 && len(r.Data) > 0; flags >>= 1 {
			if flags&1 == 0 {
				out = append(out, byte(r.U8()))
				continue
			}
			token := r.U8()<<8 | r.U8()
			distance := (len(out) - token>>4) % window
			if distance == 0 { // the end mark
				return out[start:], nil
			}
			for range token&0xf + 2 {
				out = append(out, out[len(out)-distance])
			}
		}
	}
	return out[start:], nil // if it is cut short, reading it will tell
}
