package robots

import "strings"

// Directives are what one page asks of crawlers.
type Directives struct{ NoIndex, NoFollow bool }

// AddMeta takes in a <meta> tag, if it addresses all robots or this Agent.
func (d *Directives) AddMeta(name, content []byte, agent string) {
	if to := strings.TrimSpace(string(name)); strings.EqualFold(to, "robots") || strings.EqualFold(to, agent) {
		d.AddHeader(string(content), agent)
	}
}

// AddHeader takes in one X-Robots-Tag, such as "noindex" or "somebot: nofollow".
func (d *Directives) AddHeader(value, agent string) {
	forUs := true
	for item := range strings.SplitSeq(strings.ToLower(value), ",") {
		if name, rest, ok := strings.Cut(item, ":"); ok {
			name = strings.TrimSpace(name)
			if strings.HasPrefix(name, "max-") || name == "unavailable_after" || strings.Contains(name, " ") {
				continue // a directive with a value, or the time of day in one
			}
			forUs, item = name == agent || name == "robots", rest
		}
		for word := range strings.FieldsFuncSeq(item, func(r rune) bool { return r <= ' ' || r == ';' }) {
			d.NoIndex = d.NoIndex || forUs && (word == "noindex" || word == "none")
			d.NoFollow = d.NoFollow || forUs && (word == "nofollow" || word == "none")
		}
	}
}
