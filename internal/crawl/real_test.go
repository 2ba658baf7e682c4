package crawl_test

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/urltrack/urltrack"
	"github.com/urltrack/urltrack/internal/testkit/testprog"
)

func runProgram(t *testing.T, argv ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command(testprog.Need(t, argv[0]), argv[1:]...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", argv[0], err, out, &stderr)
	}
	return string(out)
}

func putFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		_ = os.MkdirAll(filepath.Dir(path), 0o777) // if not, writing fails
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// The limit holds for all but the User-Agent "unlimited".
const limitedNginx = `daemon off; master_process off; pid nginx.pid; events {}
http {
	default_type text/html; log_format short '$http_user_agent $status'; access_log access.log short;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	map $http_user_agent $limited { unlimited ""; default 1; }
	limit_req_zone $limited zone=all:1m rate=40r/s;
	server { listen %s; root site; limit_req zone=all burst=20 nodelay; limit_req_status %d; }
}`

func TestCrawlBehindNginxLimitReq(t *testing.T) {
	t.Parallel()
	const pages = 250
	for _, refusal := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable} {
		t.Run(fmt.Sprint(refusal), func(t *testing.T) {
			t.Parallel()
			dir, address := t.TempDir(), testprog.FreeAddress(t)
			files := map[string]string{"nginx.conf": fmt.Sprintf(limitedNginx, address, refusal)}
			for i := range pages {
				for child := 1; child <= 5; child++ { // the one past the last page is the broken link
					files[fmt.Sprint("site/", i)] += fmt.Sprintf("<a href=%d></a>", min(5*i+child, pages))
				}
			}
			putFiles(t, dir, files)
			testprog.StartServer(t, "tcp", address, "nginx", "-p", dir, "-c", "nginx.conf", "-e", "error.log")

			start := "http://" + address + "/0"
			want := mustCrawl(t, urltrack.Crawler{Client: &urltrack.Client{UserAgent: "unlimited"}}, start)
			got := mustCrawl(t, urltrack.Crawler{Client: &urltrack.Client{UserAgent: "limited"}}, start)
			if !reflect.DeepEqual(got, want) || pagesIn(got) != pages+1 || strings.Count(shapeOf(got), "!") != 1 {
				t.Errorf("the tree under the limit is %s, truncated by %q", shapeOf(got), got.Truncated)
			}
			log, _ := os.ReadFile(filepath.Join(dir, "access.log"))
			refused, requests := strings.Count(string(log), fmt.Sprint("\nlimited ", refusal)), strings.Count(string(log), "\nlimited ")
			if requests <= pages || refused*100 >= requests*15 {
				t.Errorf("%d of %d requests were refused", refused, requests)
			}
		})
	}
}

const wordPressConfig = `<?php
define('DB_NAME', 'wp'); define('DB_USER', 'root'); define('DB_PASSWORD', ''); define('DB_HOST', 'localhost:%s');
define('WP_HOME', 'http://%s'); define('WP_SITEURL', WP_HOME); define('DISABLE_WP_CRON', true); define('WP_HTTP_BLOCK_EXTERNAL', true);
$table_prefix = 'wp_';
defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';`

const wordPressOffline = `<?php
add_filter('pre_http_request', fn() => new WP_Error('offline', 'offline'));
add_filter('pre_wp_mail', '__return_true');`

const wordPressInstall = `<?php
define('WP_INSTALLING', true);
require __DIR__ . '/wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';
wp_install('Blog', 'admin', 'admin@site.test', true, '', 'password');`

// wordPressLogin prints the cookies of the admin.
const wordPressLogin = `<?php
require __DIR__ . '/wp-load.php';
$until = time() + 3600;
$token = WP_Session_Tokens::get_instance(1)->create($until);
echo AUTH_COOKIE, '=', urlencode(wp_generate_auth_cookie(1, $until, 'auth', $token)), '; ';
echo LOGGED_IN_COOKIE, '=', urlencode(wp_generate_auth_cookie(1, $until, 'logged_in', $token));`

// wordPressState prints what a crawl must not change. Opening the editor makes an empty draft, which WordPress discards.
const wordPressState = `<?php
require __DIR__ . '/wp-load.php';
echo json_encode([
	$wpdb->get_results("SELECT ID, post_status FROM wp_posts WHERE post_status != 'auto-draft' AND post_type IN ('post', 'page')"),
	$wpdb->get_results("SELECT comment_ID, comment_approved FROM wp_comments"),
	get_option('active_plugins'), array_key_first(get_user_meta(1, 'session_tokens', true) ?: []),
]);`

func TestCrawlDoesNoHarmAsAWordPressAdmin(t *testing.T) {
	t.Parallel()
	const wordPress = "/usr/share/wordpress" // from Debian's package
	testprog.Need(t, "php")
	if _, err := os.Stat(wordPress); err != nil {
		testprog.Need(t, wordPress)
	}
	dir, address := t.TempDir(), testprog.FreeAddress(t)
	site, socket := filepath.Join(dir, "site"), filepath.Join(dir, "s")
	database := []string{"--no-defaults", "--datadir=" + filepath.Join(dir, "db"), "--innodb-log-file-size=4M"}
	if os.Getuid() == 0 {
		database = append(database, "--user=root")
	}
	putFiles(t, dir, map[string]string{"db/wp/db.opt": ""})
	testprog.StartServer(t, "unix", socket, append(append([]string{"mariadbd"}, database...), "--skip-networking", "--skip-grant-tables", "--socket="+socket)...)
	runProgram(t, "cp", "-RL", wordPress, site)
	putFiles(t, site, map[string]string{
		"wp-config.php": fmt.Sprintf(wordPressConfig, socket, address), "wp-content/mu-plugins/offline.php": wordPressOffline,
		"install.php": wordPressInstall, "login.php": wordPressLogin, "state.php": wordPressState,
	})
	runProgram(t, "php", filepath.Join(site, "install.php"))
	cookies := runProgram(t, "php", filepath.Join(site, "login.php"))
	testprog.StartServer(t, "tcp", address, "php", "-d", "opcache.enable_cli=1", "-S", address, "-t", site)

	before := runProgram(t, "php", filepath.Join(site, "state.php"))
	client := &urltrack.Client{Header: map[string]http.Header{address: {"Cookie": {cookies}}}, Timeout: urltrack.NoLimit}
	root := mustCrawl(t, urltrack.Crawler{Client: client, MaxDepth: 3, MaxPages: 400, IgnoreRobots: true}, "http://"+address)
	if after := runProgram(t, "php", filepath.Join(site, "state.php")); after != before {
		t.Errorf("the crawl changed\n%s\nto\n%s", before, after)
	}
	if shape := shapeOf(root); !strings.Contains(shape, "/wp-admin/edit-comments.php") || strings.Contains(shape, "wp-login.php?redirect") || root.Skipped["action"] < 5 {
		t.Errorf("skipped %v in %s", root.Skipped, shape)
	}
	t.Log(pagesIn(root), "pages; skipped", root.Skipped)
}
