package htmlscan

// skipPlainTags returns where the first tag from i on starts that an Outline or
// the walker itself may care about. Most of a page is tags such as <span>, and
// this passes over them several times as fast as the walker.
func skipPlainTags(src []byte, i int) int {
	for i < len(src) {
		if src[i] != '<' {
			i = indexFrom(src, i, '<')
		}
		end := plainTagEnd(src, i)
		if end == 0 {
			break
		}
		i = end
	}
	return i
}

// plainTagEnd returns the end of the tag at i if that is one of the common tags
// with no meaning here, and is written in the usual way. Otherwise it returns 0.
func plainTagEnd(src []byte, i int) int {
	i++
	closing := i < len(src) && src[i] == '/'
	if closing {
		i++
	}
	start := i
	for i < len(src) && (src[i]-'a' < 26 || i > start && src[i]-'1' < 6) {
		i++
	}
	if i >= len(src) || class[src[i]]&endsName == 0 || !isPlainName(src[start:i], closing) {
		return 0
	}
	for ; i < len(src); i++ {
		switch src[i] {
		case '>':
			return i + 1
		case '=':
			if i+1 == len(src) || src[i+1] != '"' || !isLetter(src[i-1]) {
				return 0
			}
			for i += 2; i < len(src) && src[i] != '"'; {
				i++
			}
		}
	}
	return 0
}

func isPlainName(name []byte, closing bool) bool {
	switch string(name) {
	case "span", "div", "p", "li", "ul", "ol", "dl", "dt", "dd", "table", "tr", "td", "th", "code", "pre", "var",
		"b", "i", "em", "strong", "br", "img", "h1", "h2", "h3", "h4", "tbody", "col", "hr", "sup", "small", "acronym", "blockquote":
		return true
	}
	return closing && string(name) == "a"
}
