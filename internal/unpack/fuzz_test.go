package unpack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

// readAll returns all the text in r. It fails the test if a reader panics.
func readAll(t *testing.T, r io.Reader) string {
	var all bytes.Buffer
	err := Walker{MaxBytes: 4 << 20}.Walk(context.Background(), r, func(s *Stream) error {
		_, err := all.ReadFrom(s)
		all.WriteByte(0)
		return err
	})
	if _, isError := errors.AsType[*Error](err); err != nil && (!isError || strings.Contains(err.Error(), "its reader panicked")) {
		t.Fatal(err)
	}
	return fmt.Sprint(&all, err != nil)
}

func fuzzOnce(t *testing.T, file string) { readAll(t, strings.NewReader(file)) }

// fuzz checks that no file makes a reader panic, and that how it is read makes no difference.
func fuzz(t *testing.T, file string) {
	if whole, split := readAll(t, strings.NewReader(file)), readAll(t, iotest.OneByteReader(strings.NewReader(file))); whole != split {
		t.Errorf("read whole: %q\nbytewise: %q", whole, split)
	}
}

func fuzzCases(f *testing.F, cases map[string]walkCase) {
	for _, c := range cases {
		if len(c.file) < 32<<10 {
			f.Add(c.file)
		}
	}
	f.Fuzz(fuzz)
}

func FuzzWalk(f *testing.F) {
	for _, file := range everyFormat() {
		if len(file) < 1000 {
			f.Add(file)
		}
	}
	f.Fuzz(fuzz)
}
