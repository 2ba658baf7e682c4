package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/urltrack/urltrack"
)

// knownURLs holds a hash of each listed URL in one file. Counts cannot show that an edit swapped one URL of a host for another; these can.
type knownURLs struct {
	path   string
	edited bool
	before map[uint64]int // how often the version before the edit had each
	added  []byte
}

// loadKnownURLs returns what is known of the file of a save. It lies in the folder dir.
func loadKnownURLs(dir string, s urltrack.Saved) *knownURLs {
	k := &knownURLs{path: filepath.Join(dir, fmt.Sprint("listed-", s.ID)), edited: s.Edited, before: map[uint64]int{}}
	if s.Edited {
		hashes, _ := os.ReadFile(k.path) // with none, every URL is new
		for hash := range slices.Chunk(hashes[:len(hashes)/8*8], 8) {
			k.before[binary.LittleEndian.Uint64(hash)]++
		}
	}
	return k
}

// add takes in a URL of the save, and reports whether it is new to the file.
func (k *knownURLs) add(url string) bool {
	hash := xxhash.Sum64String(url)
	if k.added = binary.LittleEndian.AppendUint64(k.added, hash); k.before[hash] == 0 {
		return true
	}
	k.before[hash]--
	return false
}

// save stores the URLs that were added: after those of the file, or for an edit in their place.
func (k *knownURLs) save() error {
	mode := os.O_APPEND
	if k.edited {
		mode = os.O_TRUNC
	}
	f, err := os.OpenFile(k.path, os.O_WRONLY|os.O_CREATE|mode, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(k.added)
	return errors.Join(err, f.Close())
}
