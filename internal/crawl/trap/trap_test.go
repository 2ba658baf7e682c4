package trap

import (
	"bytes"
	"strings"
	"testing"
)

func TestIsAction(t *testing.T) {
	for want, targets := range map[bool]string{
		true: `/logout /accounts/logout/ /users/sign_out /Account/LogOff /logout.php /wiki/Special:UserLogout /index.php?title=Special%3AUserLogout
			/wp-login.php?action=logout /ucp.php?mode=logout /?logout /?logout=1 /posts/1/delete /delete.php?id=1 /delete_post.php /userDelete.do /post/3/delete;jsessionid=1 /x?a=delete /cart/remove/2
			/comment.php?action=trashcomment /post.php?post=1&action=trash /x?do=DELETE /x?_wpnonce=ab /x?sesskey=1 /x?csrf_token=1 /x?token=1
			/x?_method=delete /index.php?r=post/delete /x?delete=4 /newsletter/unsubscribe /auth/doLogout /api/adminLogout
			/abmelden /compte/d%C3%A9connexion /admin/cache/flush /?add-to-cart=3 /x?form_key=1`,
		false: `/ /blog-outline /catalog-offers /design-outlook /how-to-delete-files /deleted /delivery /banner /icons/delete.png /reset.css /search?q=delete /edit.php?post_status=trash
			/post.php?action=edit /list?pageToken=a /presets /library/token.html
			/sql-delete.html /sql-delete/ /delete.html /sql-rollback-to.html /api/array_remove/ /how-to-logout /x?page=sql-delete`,
	} {
		for target := range strings.FieldsSeq(targets) {
			if IsAction(target) != want {
				t.Errorf("IsAction(%q) is not %v", target, want)
			}
		}
	}
}

func TestWithoutSession(t *testing.T) {
	for target, want := range map[string]string{
		"/a;jsessionid=1A.node1?x=1": "/a?x=1", "/;JSESSIONID=1": "/", "/a;v=1;jsessionid=2/b": "/a;v=1/b", "/(S(abc)F(d-e))/a": "/a", "/(S(abc))": "/",
		"/a?PHPSESSID=1&x=": "/a?x=", "/a%3Bjsessionid=1": "/a", "/a;$sessionid$X1": "/a", "/a?CFID=1&CFTOKEN=2": "/a", "/a?cfid=1": "/a?cfid=1",
		"/a?sid=12": "/a?sid=12", "/Go_(game)": "/Go_(game)", "/a?": "/a?", "//a;b": "//a;b",
	} {
		if got := WithoutSession(target); got != want {
			t.Errorf("WithoutSession(%q) = %q, want %q", target, got, want)
		}
	}
}

func TestSharedSession(t *testing.T) {
	ids := strings.NewReplacer("X", strings.Repeat("a", 32), "Y", strings.Repeat("b", 32))
	for _, c := range []struct{ page, hrefs, want string }{
		{"/", "a?sid=X b?sid=X&t=1 c?t=1&sid=X#end d?t=1;sid=X #top e", "a b?t=1 c?t=1#end d?t=1 #top e"},
		{"/", "a?s=X b?s=X c?s=X c?os=X", "a b c c?os=X"},
		{"/", "talk?sid=X talk?sid=Y vote?sid=X vote?sid=Y", ""},
		{"/", "talk?sid=X talk?sid=X talk?sid=X", ""},
		{"/talk?sid=X", "print?sid=X vote?sid=X share?sid=X", ""},
	} {
		hrefs := bytes.Fields([]byte(ids.Replace(c.hrefs)))
		var got []string
		if param := SharedSession(ids.Replace(c.page), hrefs); param != nil {
			for _, href := range hrefs {
				got = append(got, string(WithoutParam(href, param)))
			}
		}
		if strings.Join(got, " ") != ids.Replace(c.want) {
			t.Errorf("%s on %s: %v", c.hrefs, c.page, got)
		}
	}
}

func TestALoopNeedsProof(t *testing.T) {
	const many = "a/ b/ c/ d/ e/ f/ g/ h/ i/ j/ k/ l/ m/ n/ o/ p/ q/"
	var finder LoopFinder
	for _, c := range []struct {
		dir, title, links string
		loops, endless    bool
	}{
		{"http://h/x/a/b/c/d/a/", "", "a/ b/ c/ d/page page", true, true},
		{"http://h/x/a/b/c/2/d/a/", "", "a/ b/ c/2/ d/page", true, true},
		{"http://h/x/a/b/c/d/", "", "a/ b/ c/ d/ e/ f/ g/ h/ i/", true, false},
		{"http://h/a/a/a/a/a/a/a/a/a/a/a/", "", "a/", true, false},
		{"http://h/1/2/3/4/1/2/", "", "1/ 2/ 3/ 4/", false, false},
		{"http://h/data/", "", "a/ ta/", false, false},
		{"http://h/a/", "Same", many, true, false},
		{"http://h/a/b/", "Same", many, true, true},
		{"http://h/a/c/", "Another", many, true, false},
	} {
		var links []string
		for link := range strings.FieldsSeq(c.links) {
			links = append(links, c.dir+link)
		}
		if loops, endless := finder.Judge(c.dir, c.title, links); loops != c.loops || endless != c.endless {
			t.Errorf("in %s: loops %v, endless %v", c.dir, loops, endless)
		}
	}
}
