package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urltrack/urltrack/internal/scan/lazy"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

var pageFile = lazy.Regexp(`(?i)\.(html?|xhtml|mdx?|markdown)$`)

// setTargets takes the arguments that are no flags: URLs, or else files and folders.
func (f *CrawlFlags) setTargets(args []string) error {
	var paths []string
	for _, arg := range args {
		switch isPath, err := f.isPath(arg); {
		case err != nil:
			return err
		case isPath:
			paths = append(paths, arg)
		default:
			f.URLs = append(f.URLs, arg)
		}
	}
	switch {
	case paths != nil && f.URLs != nil:
		return fmt.Errorf("give URLs or files, not both: %s is a file, and %s is not", paths[0], weburl.HidePassword(f.URLs[0]))
	case paths != nil:
		return f.mount(paths)
	case f.base != "" || f.offline:
		return errors.New("-base and -offline are for a folder or a file")
	}
	return nil
}

// isPath reports whether an argument names a file or folder, and not a site.
func (f *CrawlFlags) isPath(arg string) (bool, error) {
	if strings.Contains(arg, "://") {
		return false, nil
	}
	info, err := os.Stat(arg)
	_, notURL := weburl.Parse(arg)
	mayBeURL := notURL == nil && !strings.HasPrefix(arg, ".") && (strings.Contains(arg, "/") || !pageFile().MatchString(arg))
	switch {
	case err == nil && info.IsDir() && mayBeURL && f.base == "":
		return false, fmt.Errorf("%s is a folder and may be a site: write ./%[1]s or https://%[1]s", arg)
	case err != nil && !mayBeURL && !strings.ContainsAny(arg, ":@"):
		return false, fmt.Errorf("%q is not an http or https URL, and there is no such file or folder", arg)
	}
	return err == nil, nil
}

// mount has the Client answer from the folder that holds the paths, and starts the crawl at each.
func (f *CrawlFlags) mount(paths []string) error {
	top, err := topFolder(paths)
	if err != nil {
		return err
	}
	base, err := f.baseOf(os.DirFS(top))
	if err != nil {
		return err
	}
	if base == defaultBase && f.Output.Format == "sitemap" {
		return errors.New("the sitemap of a folder needs -base, with the URL at which it will be served")
	}
	files, folders := map[string]bool{}, []string(nil)
	for _, path := range paths {
		name, _ := nameWithin(top, path) // topFolder has seen to that
		start := weburl.Resolve(base, "./"+weburl.EscapeName(name))
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			start = strings.TrimSuffix(start, "/") + "/"
			folders = append(folders, weburl.Std(start).Path)
		} else if !pageFile().MatchString(name) {
			return fmt.Errorf("%s is not named as HTML or Markdown", path)
		}
		f.URLs, files[strings.TrimSuffix(weburl.Std(start).Path, "index.html")] = append(f.URLs, start), true
	}
	c := &f.Crawler
	c.Client.Mount, f.Output.Folder = map[string]fs.FS{base: os.DirFS(top)}, top
	if !slices.Contains(f.URLs, base) || folders == nil { // the other files are verified, and not read for their own links
		follows := c.Follow
		c.Verify = func(u *url.URL) bool { return !f.isExcluded(u) }
		c.Follow = func(u *url.URL) bool {
			isGiven := files[u.Path] || slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(u.Path, folder) })
			return isGiven && (follows == nil || follows(u))
		}
	}
	return nil
}

// topFolder returns the folder that is the site's root: the only folder that is given, that of
// the only HTML file, or else the current one, so that Markdown may link its whole repository.
func topFolder(paths []string) (string, error) {
	only := filepath.Clean(paths[0])
	if info, err := os.Stat(only); len(paths) == 1 && err == nil && info.IsDir() {
		return only, nil
	}
	outside := slices.IndexFunc(paths, func(path string) bool {
		_, isWithin := nameWithin(".", path)
		return !isWithin
	})
	isHTML := strings.Contains(strings.ToLower(filepath.Ext(only)), "htm")
	switch {
	case len(paths) == 1 && (outside == 0 || isHTML):
		return filepath.Dir(only), nil
	case outside >= 0:
		return "", fmt.Errorf("several files or folders must be within the current folder, and %s is not", paths[outside])
	}
	return ".", nil
}

// nameWithin returns a path's name within a folder, with slashes.
func nameWithin(folder, path string) (name string, isWithin bool) {
	folder, folderErr := filepath.Abs(folder)
	path, pathErr := filepath.Abs(path)
	name, err := filepath.Rel(folder, path)
	return filepath.ToSlash(name), cmp.Or(folderErr, pathErr, err) == nil && filepath.IsLocal(name)
}
