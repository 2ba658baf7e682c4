// Package web is the wing that makes requests.
//
//   - transport is the HTTP policy: limits and pace for each host, retries, redirects, cookies and
//     the address rule.
//   - failure says why a request or a page failed, as a value that can be stored.
//   - environ puts secrets from the environment into settings.
//   - htmlform works out the request for a form.
//   - weburl resolves links as a browser does.
//   - robots matches robots.txt.
//   - sitemap reads sitemaps.
package web
