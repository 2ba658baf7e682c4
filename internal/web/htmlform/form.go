// Package htmlform works out the request that a browser sends for an HTML form.
package htmlform

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"

	"github.com/urltrack/urltrack/internal/scan/htmltree"
	"github.com/urltrack/urltrack/internal/web/transport"
	"github.com/urltrack/urltrack/internal/web/weburl"
)

// A Form is a <form> on a page.
type Form struct {
	Element htmltree.Element
	PageURL string // in normal form
	Charset string // the name of the page's
}

// Request returns the request for the form, with values in place of the fields of those names.
func (f Form) Request(values url.Values) (transport.Request, error) {
	controls := f.controls()
	button := submitter(controls, values)
	setting := func(name string) string { // a button may override the form's
		if button != nil && htmltree.HasAttr(button, "form"+name) {
			return strings.TrimSpace(htmltree.Attr(button, "form"+name))
		}
		return strings.TrimSpace(htmltree.Attr(f.Element.Node(), name))
	}
	action := f.PageURL
	if written := setting("action"); written != "" {
		action = f.Element.Resolve(written)
	}
	page := weburl.Split(weburl.WithoutFragment(f.PageURL))
	switch {
	case !weburl.IsWeb(action):
		return transport.Request{}, fmt.Errorf("its action, %q, is not an http or https URL", setting("action"))
	case page.Scheme == "https" && weburl.Split(action).Scheme == "http":
		return transport.Request{}, errors.New("the page is https, and the form would be sent in the clear")
	}

	req := transport.Request{URL: weburl.WithoutFragment(action), Header: http.Header{"Referer": {page.Origin() + "/"}}, Render: true}
	if weburl.Split(action).Origin() == page.Origin() {
		req.Header.Set("Referer", page.String())
	}
	fields := f.encode(withValues(fieldsOf(controls, button), values))
	if !strings.EqualFold(setting("method"), "post") {
		path, _, _ := strings.Cut(req.URL, "?")
		req.URL = path + "?" + urlEncoded(fields)
		return req, nil
	}
	contentType, body := bodyOf(fields, strings.ToLower(setting("enctype")))
	req.Method, req.Body = http.MethodPost, body
	req.Header.Set("Content-Type", contentType)
	req.Header.Set("Origin", page.Origin())
	return req, nil
}

// withValues puts the values of each name where its first field is, and the other names last.
func withValues(fields []field, values url.Values) (merged []field) {
	left := maps.Clone(values)
	take := func(name string) {
		for _, value := range left[name] {
			merged = append(merged, field{name: name, value: value})
		}
		delete(left, name)
	}
	for _, f := range fields {
		if values.Has(f.name) {
			take(f.name)
		} else {
			merged = append(merged, f)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		take(name)
	}
	return merged
}

var lineEnds = strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n")

// encode gives fields the line ends and the charset that they are sent in.
func (f Form) encode(fields []field) []field {
	own, ownName := encoding.Nop, "UTF-8"
	for _, label := range append(strings.Fields(htmltree.Attr(f.Element.Node(), "accept-charset")), f.Charset) {
		if named, name := charset.Lookup(label); named != nil {
			if !strings.HasPrefix(name, "utf-") {
				own, ownName = named, name
			}
			break
		}
	}
	encoder := own.NewEncoder()
	for i := range fields {
		if fields[i].name == "_charset_" && fields[i].value == "" {
			fields[i].value = ownName
		}
		fields[i].name, _ = encoder.String(lineEnds.Replace(fields[i].name)) // it escapes what it cannot encode
		fields[i].value, _ = encoder.String(lineEnds.Replace(fields[i].value))
	}
	return fields
}

func urlEncoded(fields []field) string {
	pairs := make([]string, len(fields))
	for i, f := range fields {
		pairs[i] = url.QueryEscape(f.name) + "=" + url.QueryEscape(f.value)
	}
	return strings.Join(pairs, "&")
}

func bodyOf(fields []field, enctype string) (contentType string, body []byte) {
	var out bytes.Buffer // which does not fail
	switch enctype {
	case "multipart/form-data":
		parts := multipart.NewWriter(&out)
		for _, f := range fields {
			if f.isFile {
				_, _ = parts.CreateFormFile(f.name, "")
			} else {
				_ = parts.WriteField(f.name, f.value)
			}
		}
		_ = parts.Close()
		return parts.FormDataContentType(), out.Bytes()
	case "text/plain":
		for _, f := range fields {
			out.WriteString(f.name + "=" + f.value + "\r\n")
		}
		return enctype, out.Bytes()
	}
	return "application/x-www-form-urlencoded", []byte(urlEncoded(fields))
}
