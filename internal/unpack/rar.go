package unpack

import (
	"errors"
	"fmt"
	"io"

	"github.com/nwaples/rardecode/v2"

	"github.com/urltrack/urltrack/internal/unpack/fault"
	"github.com/urltrack/urltrack/internal/unpack/limit"
)

const rarMagic = "Rar!\x1a\x07"

// rar reads every regular member.
func (w *walker) rar(in *input) error {
	const usualWindow = 32 << 20 // the library does not tell the true one
	room := w.budget.Room()
	if err := w.budget.Hold(int(min(usualWindow, room/2))); err != nil {
		return err
	}
	rarError := rarErrors{isVolume: isOldVolume(peek(in.Reader, headSize)), windowIsCapped: room < limit.MaxWindow}.explain
	archive, err := rardecode.NewReader(in, rardecode.MaxDictionarySize(min(limit.MaxWindow, room)))
	if err != nil {
		return rarError(unexpected(err))
	}
	content := w.budget.Growing(readerFunc(func(p []byte) (int, error) {
		n, err := archive.Read(p)
		return n, rarError(err)
	}))
	for whole := true; w.stop == nil; {
		header, err := archive.Next()
		switch {
		case ended(err) || err != nil && !whole: // the last member has said why
			return nil
		case err != nil:
			return rarError(err)
		case header.LinkType != rardecode.LinkTypeNone: // it has a size, but no data
		case header.Encrypted:
			w.note(in.member(header.Name), fault.ErrPassword)
			whole = !header.Solid
		default:
			if whole, err = w.readWhole(content, in.member(header.Name), header.Mode().IsRegular()); err != nil {
				return err
			}
		}
	}
	return nil
}

// isOldVolume reports whether an archive of RAR 4 or earlier says that it is one of several volumes.
func isOldVolume(head []byte) bool {
	const version, flags, isVolume = 6, 10, 0x01
	return len(head) > flags && head[version] == 0 && head[flags]&isVolume != 0
}

// rarErrors is what is known of an archive that helps to explain the library's errors.
type rarErrors struct {
	isVolume       bool // so a member that starts or ends in another looks damaged
	windowIsCapped bool // by the memory that is left
}

func (e rarErrors) explain(err error) error {
	switch {
	case err == nil || err == io.EOF: //nolint:errorlint // a failure may wrap it
		return err
	case errors.Is(err, rardecode.ErrArchiveEncrypted), errors.Is(err, rardecode.ErrArchivedFileEncrypted):
		return fault.ErrPassword
	case errors.Is(err, rardecode.ErrDictionaryTooLarge) && e.windowIsCapped:
		return fmt.Errorf("%w is left of its memory", limit.ErrMemory)
	case errors.Is(err, rardecode.ErrDictionaryTooLarge):
		return limit.ErrWindow
	case e.isVolume, errors.Is(err, rardecode.ErrMultiVolume), errors.Is(err, rardecode.ErrBadVolumeNumber):
		return fault.Unsupported("a rar archive in several volumes is not supported: unpack it first")
	case errors.Is(err, rardecode.ErrUnsupportedDecoder), errors.Is(err, rardecode.ErrUnknownDecoder),
		errors.Is(err, rardecode.ErrUnknownVersion), errors.Is(err, rardecode.ErrMultipleDecoders):
		return fault.Compression("this version of rar")
	}
	return damaged("rar", err)
}
