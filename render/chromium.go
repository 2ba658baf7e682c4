package render

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/chromedp"
)

const startTimeout = time.Minute

// offlineFlags leave Chromium no way out. No name or address resolves, and all
// traffic must go through a proxy that does not resolve either. WebRTC, which
// would open UDP sockets by itself, is held to that proxy too.
var offlineFlags = []string{
	"host-resolver-rules=MAP * ~NOTFOUND",
	"proxy-server=http://offline.invalid:1",
	"proxy-bypass-list=<-loopback>",
	"webrtc-ip-handling-policy=disable_non_proxied_udp",
	"force-webrtc-ip-handling-policy=disable_non_proxied_udp", // its name in the headless shell
	"disable-quic",
}

// leanFlags turn off what reading a page has no use for. The pop-up blocker stays on.
var leanFlags = []string{
	"no-first-run", "no-default-browser-check", "enable-automation", "password-store=basic", "use-mock-keychain",
	"disable-background-networking", "disable-component-update", "disable-sync", "disable-breakpad",
	"disable-default-apps", "disable-extensions", "disable-component-extensions-with-background-pages",
	"disable-background-timer-throttling", "disable-backgrounding-occluded-windows", "disable-renderer-backgrounding",
	"disable-hang-monitor", "disable-ipc-flooding-protection", "disable-dev-shm-usage", "deny-permission-prompts",
	"window-size=200,200", // less to draw; a page's viewport is set apart from it
	fmt.Sprint("js-flags=--max-old-space-size=", maxScriptMiB),
	"disable-gpu", "disable-remote-fonts", "blink-settings=imagesEnabled=false", "disable-back-forward-cache",
	"disable-features=Translate,MediaRouter,OptimizationHints,Prerender2,PaintHolding,RenderDocument," +
		"SpareRendererForSitePerProcess,HttpsUpgrades,LocalNetworkAccessChecks," +
		"InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,PreloadTopChromeWebUI",
}

// A chromium is one run of the browser. It is driven through a pipe, and exits
// when that closes, so that it ends with this program however that ends.
type chromium struct {
	ctx     context.Context // chromedp's; it ends when the browser does
	kill    func()
	pid     int
	lost    <-chan struct{}
	profile *profile
	guard   sync.WaitGroup
}

// startChromium starts the browser in its sandbox, unless that is turned off.
func startChromium(ctx context.Context, path string, noSandbox bool) (*chromium, error) {
	path, err := findChromium(path)
	if err != nil {
		return nil, err
	}
	if off, _ := strconv.ParseBool(os.Getenv("URLTRACK_NO_SANDBOX")); off || noSandbox {
		return launch(ctx, path, nil, true)
	}
	c, err := launch(ctx, path, sandboxUser(), false)
	if err != nil && ctx.Err() == nil {
		return nil, fmt.Errorf("%w\n%s", err, sandboxHint)
	}
	return c, err
}

const sandboxHint = "Chromium's sandbox needs user namespaces, which many containers forbid, and under root it runs as the user nobody. " +
	"If you trust the sites, set URLTRACK_NO_SANDBOX=1 (in a program, Browser.NoSandbox) to do without both"

func launch(ctx context.Context, path string, as *user, noSandbox bool) (*chromium, error) {
	profile, err := newProfile(path, as)
	if err != nil {
		return nil, fmt.Errorf("making a profile for Chromium: %w", err)
	}
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.Headless, chromedp.UserDataDir(profile.dir), chromedp.Flag("no-sandbox", noSandbox),
		chromedp.Env("TMPDIR=" + profile.tempDir()), chromedp.Env(as.environment(profile.dir)...),
		chromedp.ModifyCmdFunc(func(cmd *exec.Cmd) { as.prepare(cmd, profile.dir) }),
	}
	for _, flags := range [][]string{offlineFlags, leanFlags} {
		for _, flag := range flags {
			if name, value, ok := strings.Cut(flag, "="); ok {
				options = append(options, chromedp.Flag(name, value))
			} else {
				options = append(options, chromedp.Flag(name, true))
			}
		}
	}
	c := &chromium{profile: profile}
	c.ctx, c.kill = chromedp.NewExecAllocator(context.Background(), options...)
	c.ctx, _ = chromedp.NewContext(c.ctx, chromedp.WithLogf(func(string, ...any) {}))

	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	keep := context.AfterFunc(ctx, c.kill)
	err = chromedp.Do(c.ctx)
	if !keep() {
		err = ctx.Err()
	}
	if err != nil {
		_ = c.stop() // the first error says more
		return nil, fmt.Errorf("starting %s: %w", path, err)
	}
	browser := chromedp.FromContext(c.ctx).Browser
	c.pid, c.lost = browser.Process().Pid, browser.LostConnection
	c.guard.Go(c.guardMemory)
	return c, nil
}

func (c *chromium) gone() bool {
	select {
	case <-c.lost:
		return true
	default:
		return c.ctx.Err() != nil
	}
}

func (c *chromium) stop() error {
	c.kill()
	c.guard.Wait()
	return c.profile.remove()
}

// findChromium returns the program that path, the environment or the system names.
func findChromium(path string) (string, error) {
	if path = cmp.Or(path, os.Getenv("URLTRACK_CHROMIUM")); path != "" {
		found, err := exec.LookPath(path)
		if err != nil {
			return "", fmt.Errorf("%w at %q: %s", ErrNoBrowser, path, installHint())
		}
		return found, nil
	}
	candidates := []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "microsoft-edge", "msedge"}
	switch runtime.GOOS {
	case "darwin":
		for _, app := range []string{"Chromium", "Google Chrome", "Microsoft Edge"} {
			candidates = append(candidates, "/Applications/"+app+".app/Contents/MacOS/"+app)
		}
	case "windows":
		for _, program := range []string{
			`Chromium\Application\chrome.exe`, `Google\Chrome\Application\chrome.exe`, `Microsoft\Edge\Application\msedge.exe`,
		} {
			for _, folder := range []string{"LocalAppData", "ProgramFiles", "ProgramFiles(x86)"} {
				candidates = append(candidates, filepath.Join(os.Getenv(folder), program))
			}
		}
	}
	for _, candidate := range candidates {
		if found, err := exec.LookPath(candidate); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%w, which rendering needs: %s", ErrNoBrowser, installHint())
}

func installHint() string {
	command := cmp.Or(map[string]string{
		"darwin":  "brew install --cask google-chrome",
		"windows": "winget install Google.Chrome",
	}[runtime.GOOS], "apt install chromium")
	return fmt.Sprintf("install it (%s), or set URLTRACK_CHROMIUM to its path", command)
}
