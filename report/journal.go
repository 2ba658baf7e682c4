package report

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/store/atomicfile"
	"github.com/urltrack/urltrack/internal/view/dashboard"
)

// minJournal is how many bytes of entries may follow even a small history.
const minJournal = 64 << 10

// A journal is the file of a folder's history. It starts with the whole history:
// a header in JSON, and a line for each result of its last batch. An entry in JSON follows for
// each later batch, until those have a third of the size of the start, and it is written anew.
// So writing it anew adds three times an entry to the average batch, however large the history.
// Earlier formats had the header alone, with the results in it.
type journal struct {
	path       string
	whole, all int64            // the bytes of the start, and of the file; 0 if it is to be written anew
	next       *dashboard.Entry // that the file lacks
}

type header struct {
	*dashboard.History
	Results int `json:"results"` // how many lines of them follow
}

func (j *journal) load(h *dashboard.History) error {
	file, err := os.Open(j.path)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(file, 1<<20)
	first, err := lines.ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	h.Version = 0
	start := header{History: h}
	err = json.Unmarshal(first, &start)
	if h.Version > dashboard.HistoryVersion {
		return fmt.Errorf("%s has format %d, from a later release: upgrade, or choose another folder", j.path, h.Version)
	}
	size := int64(len(first))
	for i := 0; i < start.Results && err == nil; i++ {
		line, _ := lines.ReadString('\n') // parseResult refuses a part of one
		var r urltrack.Result
		r, err = parseResult(line)
		h.Last.Results, size = append(h.Last.Results, r), size+int64(len(line))
	}
	if h.Version == dashboard.HistoryVersion {
		j.whole, j.all = size, size
	}
	if err == nil {
		err = h.Check()
	}
	for err == nil {
		var line []byte
		if line, err = lines.ReadBytes('\n'); errors.Is(err, io.EOF) { // a line without its end is what a kill left
			return nil
		}
		var entry dashboard.Entry
		if err = errors.Join(err, json.Unmarshal(line, &entry)); err == nil {
			err = h.Replay(entry)
		}
		j.all += int64(len(line))
	}
	return fmt.Errorf("%s is damaged (%w): remove it to start the charts afresh; the reports are kept", j.path, err)
}

// add notes the entry of the batch that the history has just been given.
func (j *journal) add(entry dashboard.Entry) {
	if j.next != nil { // the file is two batches behind
		j.whole, j.all = 0, 0
	}
	j.next = &entry
}

// save brings the file up to date with h.
func (j *journal) save(h *dashboard.History) error {
	info, err := os.Stat(j.path)
	switch isIntact := err == nil && j.whole > 0 && info.Size() == j.all; {
	case isIntact && j.next == nil:
		return nil
	case isIntact && j.all-j.whole < max(j.whole/3, minJournal):
		err = j.append()
	default:
		err = j.rewrite(h)
	}
	if err == nil {
		j.next = nil
	}
	return err
}

func (j *journal) append() error {
	line, err := json.Marshal(j.next)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	n, err := file.Write(append(line, '\n'))
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		j.all += int64(n)
	}
	return err
}

func (j *journal) rewrite(h *dashboard.History) error {
	j.whole, j.all = 0, 0
	if err := atomicfile.Write(j.path, func(w io.Writer) error { return writeStart(w, *h) }); err != nil {
		return err
	}
	info, err := os.Stat(j.path)
	if err == nil {
		j.whole, j.all = info.Size(), info.Size()
	}
	return err
}

func writeStart(w io.Writer, h dashboard.History) error {
	results := h.Last.Results
	h.Last.Results = []urltrack.Result{}
	err := json.NewEncoder(w).Encode(header{&h, len(results)})
	var line []byte
	for i := 0; i < len(results) && err == nil; i++ {
		if line, err = appendResult(line[:0], results[i]); err == nil {
			_, err = w.Write(line)
		}
	}
	return err
}
