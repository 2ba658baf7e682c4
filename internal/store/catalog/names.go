package catalog

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// A compression is the place of a file's format in compressions. The journal keeps these numbers.
type compression uint8

var compressions = []struct{ format, suffix string }{
	{"", ""}, {"gzip", ".gz"}, {"bzip2", ".bz2"}, {"zstd", ".zst"}, {"xz", ".xz"}, {"lz4", ".lz4"},
}

// compressionOf returns 0 for a format that is no compression.
func compressionOf(format string) compression {
	return compression(max(slices.IndexFunc(compressions, func(c struct{ format, suffix string }) bool { return c.format == format }), 0))
}

// stem returns name less the suffix that a compressor adds.
func stem(name string) string {
	suffix := path.Ext(name)
	for _, c := range compressions[1:] {
		if strings.EqualFold(suffix, c.suffix) {
			return strings.TrimSuffix(name, suffix)
		}
	}
	if strings.EqualFold(suffix, ".tgz") {
		return strings.TrimSuffix(name, suffix) + ".tar"
	}
	return name
}

// liveLog returns "app.log" for "app.log.1", "app.log.2.gz" and "app.log-20270104", and for itself.
func liveLog(name string) string {
	name = stem(name)
	bare := len(strings.TrimRight(name, "0123456789._-"))
	if i := strings.IndexAny(name[bare:], "._-"); i >= 0 && bare+i+1 < len(name) {
		return name[:bare+i]
	}
	return name
}

// rotationNumber returns 2 for "app.log.2" and "app.log.2.gz", and -1 for a name with no such number.
func rotationNumber(name string) int {
	const maxDigits = 3 // more make a date
	digits, found := strings.CutPrefix(stem(name)[len(liveLog(name)):], ".")
	n, err := strconv.ParseUint(digits, 10, 16)
	if !found || err != nil || len(digits) > maxDigits {
		return -1
	}
	return int(n)
}

// isRotationOf reports whether name is one that a rotated copy of the log other would have, in any folder.
func isRotationOf(name, other string) bool {
	return liveLog(name) != stem(name) && path.Base(liveLog(name)) == path.Base(liveLog(other))
}

// related reports whether one file could have had both names, through compression or rotation.
func related(a, b string) bool { return path.Base(liveLog(a)) == path.Base(liveLog(b)) }
