package trap

import (
	"strings"
	"testing"
)

func TestIsAction(t *testing.T) {
	for want, targets := range map[bool]string{
		true: `/logout /accounts/logout/ /users/sign_out /Account/LogOff /logout.php /wiki/Special:UserLogout /index.php?title=Special%3AUserLogout
			/wp-login.php?action=logout /ucp.php?mode=logout /?logout /?logout=1 /posts/1/delete /delete.php?id=1 /deletePost/1 /post_delete/1 /cart/remove/2
			/comment.php?action=trashcomment /post.php?post=1&action=trash /x?do=DELETE /x?_wpnonce=ab /x?sesskey=1 /x?csrf_token=1 /x?token=1
			/x?_method=delete /index.php?r=post/delete /x?delete=4 /newsletter/unsubscribe /auth/doLogout /api/adminLogout`,
		false: `/ /blog-outline /catalog-offers /design-outlook /how-to-delete-files /deleted /delivery /banner /icons/delete.png /reset.css /search?q=delete /edit.php?post_status=trash
			/post.php?action=edit /list?pageToken=a /presets /library/token.html`,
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
		"/a?PHPSESSID=1&x=": "/a?x=", "/a?sid=" + strings.Repeat("f", 32): "/a", "/a?sid=12": "/a?sid=12", "/Go_(game)": "/Go_(game)", "/a?": "/a?", "//a;b": "//a;b",
	} {
		if got := WithoutSession(target); got != want {
			t.Errorf("WithoutSession(%q) = %q, want %q", target, got, want)
		}
	}
}

func TestEndlessNeedsProof(t *testing.T) {
	for _, c := range []struct {
		dir, links string
		want       int
	}{
		{"http://h/x/a/b/c/d/a/", "a/ b/ c/ d/page page", 4},
		{"http://h/x/a/b/c/d/", "a/ b/ c/ d/ e/ f/ g/", 0},
		{"http://h/a/a/a/a/a/a/a/a/a/a/a/", "a/", 0},
		{"http://h/1/2/3/4/1/2/", "1/ 2/ 3/ 4/", 0},
	} {
		var links []string
		for link := range strings.FieldsSeq(c.links) {
			links = append(links, c.dir+link)
		}
		if got := Endless(c.dir, links); len(got) != c.want {
			t.Errorf("in %s: %v", c.dir, got)
		}
	}
}
