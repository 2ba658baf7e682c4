package unpack

import (
	"cmp"
	"errors"
	"hash/crc32"

	"github.com/bodgit/sevenzip"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/sevenz"
)

// sevenZip reads every regular member.
func (w *walker) sevenZip(in *input) error {
	file, err := w.randomAccess(in)
	if err != nil {
		return err
	}
	blocks, err := sevenz.Inspect(file, &w.budget)
	if err != nil || len(blocks) == 0 {
		return damaged("7z", unexpected(err))
	}
	archive, err := sevenzip.NewReader(file, file.Size())
	if err != nil {
		return damaged("7z", unexpected(err))
	}
	held, current := w.budget.Held(), -1
	for _, f := range archive.File {
		if f.UncompressedSize == 0 || f.Stream >= len(blocks) || w.stop != nil {
			continue
		}
		block, at := &blocks[f.Stream], in.member(f.Name)
		if f.Stream != current && block.Err == nil {
			current = f.Stream
			w.budget.ReleaseTo(held)
			block.Err = cmp.Or(w.budget.Hold(block.Memory), w.budget.Work(int64(block.Memory/256)))
		}
		if block.Err != nil {
			w.note(at, block.Err)
		} else if !w.sevenZipMember(f, at) { // the library would start on the block again for each later member
			block.Err = fault.Damaged("7z: it was compressed together with a member that cannot be read")
		}
	}
	return nil
}

// sevenZipMember reads f, and reports whether the members after it in its block can be reached.
func (w *walker) sevenZipMember(f *sevenzip.File, at place) bool {
	content, err := f.Open()
	if err != nil {
		w.note(at, damaged("7z", unexpected(err)))
		return false
	}
	defer content.Close()
	sum, atEnd := crc32.NewIEEE(), false
	checked := readerFunc(func(p []byte) (int, error) {
		n, err := content.Read(p)
		_, _ = sum.Write(p[:n])
		if atEnd = ended(err); atEnd && f.CRC32 != 0 && f.CRC32 != sum.Sum32() {
			err = errors.New("wrong checksum")
		}
		return n, err
	})
	_, _ = w.readWhole(w.budget.Growing(w.labelled("7z", checked)), at, f.Mode().IsRegular())
	return atEnd
}
