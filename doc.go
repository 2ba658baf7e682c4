// Package urltrack tracks URLs in files and on the web.
package urltrack
