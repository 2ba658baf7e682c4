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
		file, err := os.OpenInRoot(dir, name[1:])
		var info os.FileInfo
		if err == nil {
			defer file.Close()
			info, err = file.Stat()
		}
		switch isHidden := strings.Contains(name, "/.") || strings.Contains(name, `\`); {
		case err != nil && name == "/"+dashboardFile:
			w.Header().Set("Refresh", "2")
			http.Error(w, "The first batch is under way.", http.StatusServiceUnavailable)
		case err != nil, isHidden, !info.IsDir() && path.Ext(name) != ".html" && path.Ext(name) != ".csv":
			http.NotFound(w, r)
		case info.IsDir():
			w.Header().Set("Location", "./"+url.PathEscape(path.Base(name))+"/")
			w.WriteHeader(http.StatusFound)
		default:
			w.Header().Set("Cache-Control", "no-cache")
			w.Header().Set("Etag", fmt.Sprintf(`"%x-%x"`, info.ModTime().UnixNano(), info.Size()))
			http.ServeContent(w, r, name, time.Time{}, file) // a date could not tell two batches in one second apart
		}
	})
}
