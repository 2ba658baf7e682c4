package revisit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"

	"github.com/urltrack/urltrack/internal/scan/htmlscan"
	"github.com/urltrack/urltrack/internal/scan/htmltree"
	"github.com/urltrack/urltrack/internal/scan/pagetext"
	"github.com/urltrack/urltrack/internal/web/failure"
	"github.com/urltrack/urltrack/internal/web/transport"
)

// part returns what to look at: the page, or what the site's selector chooses, as a page of its own.
func (p *Page) part(site Site) (*transport.Response, error) {
	var body []byte
	var contentType string
	var err error
	switch {
	case p.resp.Refused:
		return nil, pagetext.NotText(p.contentType())
	case site.css == "":
		return p.resp, nil
	case len(p.resp.Body) == 0:
		return nil, failure.Empty
	case site.path != nil:
		body, err = p.selectValues(site)
		contentType = "text/plain; charset=utf-8"
	default:
		body, err = p.selectElements(site)
		contentType = "text/html; charset=utf-8"
	}
	if err != nil {
		return nil, err
	} else if body == nil {
		return nil, fmt.Errorf("%w %q", failure.NoElement, site.css)
	}
	header := http.Header{}
	maps.Copy(header, p.resp.Header)
	header.Set("Content-Type", contentType)
	return &transport.Response{
		URL: p.resp.URL, Status: p.resp.Status, Header: header, Body: body, Rendered: p.resp.Rendered, Missing: p.resp.Missing,
	}, nil
}

func (p *Page) selectElements(site Site) ([]byte, error) {
	if !htmlscan.IsHTML(p.contentType()) {
		return nil, fmt.Errorf("%w %q, as the page is %s and not HTML", failure.NoElement, site.css, htmlscan.MediaType(p.contentType()))
	}
	if p.tree.IsZero() {
		p.source = htmlscan.Read(p.resp.Body, p.contentType())
		p.tree = htmltree.Parse(p.resp.URL, p.source)
	}
	body := p.tree.Parts(site.selector)
	if !p.resp.Rendered && p.source.LeavesToScripts(body) {
		return nil, fmt.Errorf("selector %q: %w", site.css, failure.NeedsScripts)
	}
	return body, nil
}

// selectValues returns the values that a JSONPath chooses, each as a block: a string
// as its text, and any other as JSON with a line for each member. They are in the
// order of their paths, as the members of an object have none.
func (p *Page) selectValues(site Site) ([]byte, error) {
	if p.document == nil {
		decoder := json.NewDecoder(bytes.NewReader(htmlscan.Decode(p.resp.Body, p.contentType())))
		decoder.UseNumber() // so that a number keeps its digits
		if err := decoder.Decode(&p.document); err != nil {
			return nil, fmt.Errorf("%w %q, as the page is not JSON (%s)", failure.NoElement, site.css, err.Error())
		}
	}
	nodes := site.path.SelectLocated(p.document)
	nodes.Sort()
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	for value := range nodes.Nodes() {
		if text, ok := value.(string); ok {
			out.WriteString(text)
		} else if err := encoder.Encode(value); err != nil {
			return nil, err
		}
		out.WriteByte(htmlscan.Break)
	}
	return out.Bytes(), nil
}
