// Package code prepares text for the page: lines with syntax colours (colours.go), and the hunks of a patch (hunks.go)
// with their changed words (words.go). It makes no markup.
package code

// Span is a piece of a line that is shown in one way.
type Span struct {
	Text string
	// Class is its colour's, in code.css, or empty.
	Class string
	// Changed marks a word that the other side of a diff lacks.
	Changed bool
}
