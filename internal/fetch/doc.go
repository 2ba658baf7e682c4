// Package fetch is the wing that fetches a batch of sites and finds what changed.
//
//   - revisit is a batch's download and count stages, and the rule of what is a change or a failure.
//   - diff finds the blocks and words that differ between two texts.
package fetch
