// Package view is the wing that builds what people read.
//
//   - webpage is what the HTML pages share.
//   - plaintext makes text safe on a terminal.
package view
