package cli

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/durafs/durafs/internal/rawtext"
)

// The ways to paint text, as a terminal takes them.
const (
	bold   = "1"
	red    = "31"
	green  = "32"
	yellow = "33"
	cyan   = "36"
)

func (a *app) paint(style, text string) string {
	if !a.color || style == "" {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[m"
}

// printPatch gives a pipe the very bytes, and a terminal no orders.
func (a *app) printPatch(patch io.Reader) error {
	if !a.terminal && !a.color {
		_, err := io.Copy(a.out, patch)
		return err
	}
	inHunks := false
	for lines := bufio.NewReader(patch); ; {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil // a patch ends with a line break
		} else if err != nil {
			return err
		}
		inHunks = line[0] == '@' || inHunks && line[0] != 'd' // as in "diff --git"
		style := map[byte]string{'+': green, '-': red, '@': cyan, '#': yellow}[line[0]]
		if !inHunks && line[0] != '#' {
			style = bold
		}
		a.printf("%s\n", a.paint(style, rawtext.Line(strings.TrimSuffix(line, "\n"))))
	}
}
