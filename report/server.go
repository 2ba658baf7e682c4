package report

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"strings"
	"time"
)

// FileServer serves the pages and CSV files in the directory of a [Folder] or an
// [Overview]. It serves no other file, no dotfile, no list of files, and nothing
// to which a link leads outside the directory.
func FileServer(dir string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Path
		if strings.HasSuffix(name, "/") || name == "" {
			name += dashboardFile
		}
		name = path.Clean("/" + name)
		isPage := path.Ext(name) == ".html"
		if strings.Contains(name, "/.") || strings.Contains(name, `\`) {
			http.NotFound(w, r)
			return
		}
		file, err := os.OpenInRoot(dir, name[1:])
		if err != nil {
			if name == "/"+dashboardFile {
				w.Header().Set("Refresh", "2")
				http.Error(w, "The first batch is under way.", http.StatusServiceUnavailable)
				return
			}
			http.NotFound(w, r)
			return
		}
		defer file.Close()
		switch info, err := file.Stat(); {
		case err == nil && info.IsDir():
			w.Header().Set("Location", "./"+url.PathEscape(path.Base(name))+"/")
			w.WriteHeader(http.StatusFound)
		case err == nil && (isPage || path.Ext(name) == ".csv"):
			w.Header().Set("Cache-Control", "no-cache")
			w.Header().Set("Etag", fmt.Sprintf(`"%x-%x"`, info.ModTime().UnixNano(), info.Size()))
			http.ServeContent(w, r, name, time.Time{}, file) // a date could not tell two batches in one second apart
		default:
			http.NotFound(w, r)
		}
	})
}
