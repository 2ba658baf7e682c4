package htmlscan

import "testing"

func TestCharsetIsFoundAsByABrowser(t *testing.T) {
	for _, c := range []struct{ contentType, head, want string }{
		{`text/html;CHARSET="koi8-r`, "", "koi8-r"},
		{`text/html; charset=koi8-r; charset=gbk`, "", "koi8-r"},
		{`text/html; charset=; charset=koi8-r`, "", "koi8-r"},
		{`text/html; title="a;charset=gbk"; charset="koi8\-r"x`, "", "koi8-r"},
		{`text/html; charset=koi8-r, text/html`, "", "koi8-r"},
		{`text/html; charset =gbk`, `<meta charset=koi8-r>`, "koi8-r"},
		{`text/html; charset=nonesuch`, `<meta charset=" KOI8-R ">`, "koi8-r"},
		{`text/html`, `<meta charset=""><meta http-equiv=content-type content="charset = 'koi8-r'">`, "koi8-r"},
		{`text/html`, `<meta http-equiv=content-type content="encoding=gbk"><meta charset=koi8-r>`, "koi8-r"},
		{`text/html`, `<meta content="charset=gbk"><!-- <meta charset=gbk> --></meta charset=gbk><meta charset=koi8-r>`, "koi8-r"},
		{`text/html`, `<meta charset=x-user-defined>`, "windows-1252"},
		{`text/html`, `<meta charset=utf-16>`, "utf-8"},
		{`text/xml`, `<?xml version="1.0" encoding='koi8-r'?>`, "koi8-r"},
		{`text/html; charset=gbk`, "\uFEFF", "utf-8"},
	} {
		if got := Read([]byte(c.head+"\xd0\xd2\xc9"), c.contentType); got.Charset != c.want || got.Unnamed {
			t.Errorf("%s, %s: the charset is %s, want %s", c.contentType, c.head, got.Charset, c.want)
		}
	}
}
