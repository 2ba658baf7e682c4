package weburl

import "strings"

// Route returns the fragment of u, with its "#", if scripts take it for a page
// of its own, as "#/guide" and "#!/guide". An anchor within the route is left
// off. For any other fragment, and for the empty route "#/", it returns "".
func Route(u string) string {
	_, fragment, _ := strings.Cut(u, "#")
	fragment = WithoutFragment(fragment)
	if path := strings.TrimPrefix(fragment, "!"); path == "/" || !strings.HasPrefix(path, "/") {
		return ""
	}
	return "#" + fragment
}

// WithoutAnchor returns u without its fragment, unless that is a Route.
func WithoutAnchor(u string) string { return WithoutFragment(u) + Route(u) }

// ParseWithRoute is Parse, but keeps a fragment that is a Route.
func ParseWithRoute(typed string) (string, error) {
	u, err := Parse(typed)
	if route := Route(strings.TrimSpace(typed)); err == nil && route != "" {
		u = Resolve(u, route)
	}
	return u, err
}
