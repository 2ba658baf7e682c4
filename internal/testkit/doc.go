// Package testkit is what tests share.
//
//   - testweb serves small sites.
//   - testmanual gives the pages of real manuals.
//   - testbrowser finds a Chromium that reaches only loopback.
//   - testpage drives one of our pages in it.
//   - testguide runs the commands that a guide shows.
//   - testprog finds outside programs.
package testkit
