package outdir

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"
)

const (
	suffix      = ".out"
	maxFileName = 255
)

// IsResultName reports whether name ends in .out, in any case.
func IsResultName(name string) bool { return strings.EqualFold(path.Ext(name), suffix) }

// ResultName returns the name in the folder of the result in a slot.
func ResultName(slot string) string { return slot + suffix }

// SlotOfResult undoes ResultName.
func SlotOfResult(name string) string { return name[:len(name)-len(suffix)] }

// Slot returns where the result of the input name goes, less the suffix.
// It is the name itself, but for a few. No two names share a slot.
func Slot(name string) string {
	if len(name)+len(suffix) <= maxFileName && !strings.Contains(name, "/") {
		return name
	}
	parts := strings.Split(name, "/")
	last := len(parts) - 1
	for i, folder := range parts[:last] {
		if needsEscape(folder) {
			parts[i] = shorten(folder, len("_")) + "_"
		}
	}
	parts[last] = shorten(parts[last], len(suffix))
	if slot := strings.Join(parts, "/"); slot != name {
		return slot
	}
	return name // shares its memory
}

// NameOf undoes Slot, but for a name that was shortened.
func NameOf(slot string) string {
	parts := strings.Split(slot, "/")
	for i, folder := range parts[:len(parts)-1] {
		if needsEscape(folder) {
			parts[i] = strings.TrimSuffix(folder, "_")
		}
	}
	return strings.Join(parts, "/")
}

// needsEscape is true of the folder "a.out", which would meet the result of
// the file "a", and of one that would meet our dotfiles.
func needsEscape(folder string) bool {
	return IsResultName(strings.TrimRight(folder, "_")) || strings.HasPrefix(folder, markerName)
}

// shorten replaces the end of name with a hash, if that is needed to leave room after it.
func shorten(name string, room int) string {
	if len(name)+room <= maxFileName {
		return name
	}
	keep := 200
	for keep > 0 && !utf8.RuneStart(name[keep]) {
		keep--
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s~%x", name[:keep], sum[:16])
}
