package htmlscan

import (
	"bytes"

	"github.com/urltrack/urltrack/internal/scan/lazy"
)

// IsShell reports whether a page is HTML that only scripts would fill.
func IsShell(body []byte, contentType string) bool {
	return IsHTML(contentType) && Read(body, contentType).IsShell()
}

// IsShell reports whether an HTML page has a script and, but for its title and
// a notice such as "Loading...", no visible text. Round an empty mount point it
// may also have menus, a header and a footer.
func (s Source) IsShell() bool {
	hasText, hasScript := s.contents()
	return hasScript && !hasText || s.IsFrameOnly()
}

// LeavesToScripts reports whether part, which a selector chose from the page, has no
// text for want of scripts: the page is a shell, or part is the mount point of an app.
func (s Source) LeavesToScripts(part []byte) bool {
	if hasText, _ := (Source{Text: part}).contents(); hasText {
		return false
	}
	return s.IsShell() || Source{Text: part}.has(isMountPoint) && s.has(isScript)
}

// has reports whether any start tag is of a kind.
func (s Source) has(is func(*walker) bool) bool {
	for w := s.walker(); w.next(); {
		if w.name != nil && !w.closing && is(w) {
			return true
		}
	}
	return false
}

func isScript(w *walker) bool { return w.isStartOf("script") && w.isProgram() }

// contents walks as far as the first block of real text.
func (s Source) contents() (hasText, hasScript bool) {
	t := textWalk{walker: s.walker()}
	t.onBlock = func(block []byte, _ bool) {
		if isRealText(CollapseSpaces(block)) {
			hasText, t.pos = true, len(t.src)
		}
	}
	t.run()
	t.endBlockIn(0)
	return hasText, t.sawScript
}

const maxNotice = 200

var (
	waitingNotice = lazy.Regexp(
		`^(((loading|redirecting|please wait|just a moment)[ ,.…!]*)+|loading [\pL ]+(\.\.\.|…)|skip to (main )?content)$`)
	scriptsNotice = lazy.Regexp(
		`\b(enable|requires?|needs?|without|turn on) javascript\b|\bjavascript (is|must be) (required|disabled|enabled)\b`)
)

// IsFrameOnly reports whether an HTML page has a script, an empty mount point, and
// no text but a notice outside its menus, header and footer.
func (s Source) IsFrameOnly() bool {
	var frame, mount span
	hasScript, hasEmptyMount, mountHasText := false, false, false
	w := s.walker()
	for w.scripting = true; w.next(); {
		if !frame.isOpen() && w.templates == 0 && isRealText(w.text) {
			return false
		}
		mountHasText = mountHasText || frame.isOpen() && len(bytes.TrimSpace(w.text)) > 0
		hasScript = hasScript || isScript(w)
		frame.step(w, isFrame)
		wasInMount := mount.isOpen()
		if mount.step(w, isMountPoint); !wasInMount {
			mountHasText = false
		} else if !mount.isOpen() && !mountHasText {
			hasEmptyMount = true
		}
	}
	return hasScript && hasEmptyMount
}

func isMountPoint(w *walker) bool {
	switch string(w.attr("id")) {
	case "root", "app", "__next", "__nuxt", "___gatsby", "react-root", "app-root":
		return true
	}
	return string(w.name) == "app-root"
}

var frameName = lazy.Regexp(`(?i)^((site|page|main|top)[-_]?)?(header|footer|nav|navbar|navigation|menu)(\s|$)`)

func isFrame(w *walker) bool {
	switch string(w.name) {
	case "header", "footer", "nav":
		return true
	case "div", "ul":
		isNamed := func(name []byte) bool { return len(name) > 0 && frameName().Match(name) }
		return isNamed(w.attr("id")) || isNamed(w.attr("class"))
	}
	return false
}

// A span follows a walker through one element, by the tags of its name.
type span struct {
	name  string
	depth int
}

func (s *span) isOpen() bool { return s.depth > 0 }

func (s *span) step(w *walker, starts func(*walker) bool) {
	switch {
	case w.name == nil, s.isOpen() && string(w.name) != s.name:
	case w.closing:
		s.depth = max(0, s.depth-1)
	case s.isOpen() || starts(w):
		s.name, s.depth = string(w.name), s.depth+1
	}
}

// isRealText reports whether text is more than white space or a notice such as "Loading...".
func isRealText(text []byte) bool {
	if text = bytes.TrimSpace(text); len(text) == 0 || len(text) > maxNotice {
		return len(text) > 0
	}
	text = CollapseSpaces(bytes.ToLower(text))
	asksForScripts := bytes.Contains(text, []byte("javascript")) && scriptsNotice().Match(text) // the first test is far quicker
	return !asksForScripts && !waitingNotice().Match(text)
}
