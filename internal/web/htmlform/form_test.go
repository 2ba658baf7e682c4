package htmlform_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testpage"
	web "github.com/urltrack/urltrack/internal/testkit/testweb"
)

// echo answers with a request's method, target and body, less a multipart body's random boundary.
func echo(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	contentType, boundary, _ := strings.Cut(r.Header.Get("Content-Type"), "; boundary=")
	if boundary != "" {
		body = []byte(strings.ReplaceAll(string(body), boundary, ""))
	}
	web.HTML(fmt.Sprintf("<p id=echo>%s %s %s %+q</p>", r.Method, r.RequestURI, contentType, body))(w, r)
}

func declared(page string) string {
	if strings.HasPrefix(page, "<meta") {
		return page
	}
	return "<meta charset=utf-8>" + page
}

func submit(t *testing.T, client *urltrack.Client, address string, values url.Values) (*urltrack.Page, error) {
	t.Helper()
	page, err := client.Get(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	return client.Submit(t.Context(), page, "#f", values)
}

func TestFormsAreSentAsChromiumSendsThem(t *testing.T) {
	const fields = `<input type=hidden name=token value="a b&amp;c+é"><input name=empty><input value=nameless><input name=off disabled>
		<input type=checkbox name=yes checked><input type=checkbox name=no><input type=radio name=r value=1><input type=radio name=r value=2 checked>
		<select name=first><option disabled>x<option> One  two <option>3</select><select name=many multiple><option selected>a<option selected value=b>B</select>
		<textarea name=text>` + "\nline\nline" + `</textarea><fieldset disabled><input name=inside></fieldset><input type=file name=upload>
		<button type=button name=plain>.</button><button name=go value=1>.</button><input type=submit name=other><input name=theirs form=g>`
	browser := testpage.New(t)
	for _, form := range []string{
		`<form id=f action="/echo?old=1#x">` + fields + `</form><input name=outside form=f>`,
		`<form id=f method=POST action=/echo?kept=1>` + fields,
		`<form id=f method=post action=/echo enctype=multipart/form-data>` + fields,
		`<form id=f method=post action=/echo enctype=text/plain>` + fields,
		`<form id=f method=post action=/echo accept-charset=windows-1251><input name=q value="Мир é"><button>.</button>`,
		`<meta charset=windows-1252><form id=f action=/echo><input name=q value="&eacute;"><input type=hidden name=_charset_><button>.</button>`,
		`<base href=/echo/><form id=f action=no><button formaction=below formmethod=post>.</button>`,
		`<table><form id=f action=/echo><tr><td><input name=a value=1><button>.</button></td></tr></form></table>`,
	} {
		site := web.Serve(t, web.Pages{"/": web.HTML(declared(form)), "*": echo})
		browser.Open(site.URL)
		browser.Eval(`document.querySelector("button:not([type])").click()`)
		browser.Until(`document.querySelector("#echo") != null`)
		page, err := submit(t, new(urltrack.Client), site.URL, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, want := page.Select("#echo")[0].Text(), browser.Text("#echo"); got != want {
			t.Errorf("%.60s:\n got %s\nwant %s", form, got, want)
		}
	}
}

func TestValuesReplaceFields(t *testing.T) {
	site := web.Serve(t, web.Pages{"/echo": echo, "/": web.HTML(`<form id=f action=echo><input name=a value=1><input type=checkbox name=b checked>
		<input name=c value=3><button name=do value=save></button><button name=do value=preview formmethod=post></button>`)})
	page, err := submit(t, new(urltrack.Client), site.URL, url.Values{"a": {"x", "y"}, "b": {}, "new": {"z"}, "do": {"preview"}})
	if want := `POST /echo application/x-www-form-urlencoded "a=x&a=y&c=3&do=preview&new=z"`; err != nil || page.Text() != want {
		t.Errorf("got %v, %v", page, err)
	}
}

func TestALoginLastsInTheJar(t *testing.T) {
	site := web.Serve(t, web.Pages{
		"/": web.With("Set-Cookie", "csrf=1", web.HTML(`<form id=f method=post action=login>`)), "/home": echo,
		"/login": func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Cookie") == "csrf=1" && r.Header.Get("Origin") == "http://"+r.Host {
				web.With("Set-Cookie", "sid=2", web.Redirect("/home"))(w, r)
			}
		},
	})
	jar, _ := cookiejar.New(nil)
	for _, client := range []*urltrack.Client{{}, {Jar: jar}} {
		if page, err := submit(t, client, site.URL, nil); err != nil || page.Text() != `GET /home ""` {
			t.Errorf("got %v, %v", page, err)
		}
	}
	if u, _ := url.Parse(site.URL); fmt.Sprint(jar.Cookies(u)) != "[csrf=1 sid=2]" {
		t.Errorf("the jar has %v", jar.Cookies(u))
	}
}

func TestSubmitRefusesAndNeverRetries(t *testing.T) {
	private := web.ServeOn(t, "127.0.0.2", web.Pages{})
	form := func(action string) http.HandlerFunc {
		return web.HTML(`<form id=f method=post action="` + action + `">`)
	}
	site := web.Serve(t, web.Pages{
		"/private": form(private.URL), "/none": web.HTML(`<div id=f>`), "/a": form("503"), "/b": form("502"),
		"/503": web.Status(503), "/502": web.Status(502),
	})
	for path, want := range map[string]error{"/private": urltrack.ErrPrivateAddress, "/none": urltrack.ErrNoElement, "/a": urltrack.ErrRateLimited, "/b": nil} {
		if _, err := submit(t, new(urltrack.Client), site.URL+path, nil); err == nil || want != nil && !errors.Is(err, want) {
			t.Errorf("%s: %v", path, err)
		}
	}
	if len(site.Targets()) != 6 || private.Requests() != nil {
		t.Errorf("requests: %s and %v", site.Targets(), private.Requests())
	}
}
