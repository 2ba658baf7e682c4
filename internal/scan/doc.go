// Package scan is the wing that turns bytes into hosts, terms, links and text.
//
//   - hostscan finds the URLs and hosts in one stream.
//   - extract does so for each stream of a file.
//   - termscan matches all terms in one pass.
//   - htmlscan walks a page's tags once, for its title, links and text.
//   - htmltree parses a page into a tree, and selects from it.
//   - markdown writes a page's main content as Markdown.
//   - mdscan and cssscan find the links of Markdown and of style sheets.
//   - pagetext finds the text that a reader sees in a page of any type.
//   - lazy compiles a regular expression when it is first used, and remembers an answer.
//   - ranking sorts counts.
package scan
