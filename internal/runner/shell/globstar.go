package shell

import (
	"context"
	"io/fs"
	"slices"
	"strings"

	"github.com/ewhauser/gbash/shell/syntax"
)

// expandsGlobStar says whether a shell is reading a folder for a command that has **/ in a word. gbash's follows
// symlinks there, and bash's does not.
func expandsGlobStar(ctx context.Context) bool {
	if !callOf(ctx).shell.hasGlobStar() {
		return false
	}
	var words []*syntax.Word
	switch cmd := callOf(ctx).shell.command().(type) {
	case *syntax.CallExpr:
		words = cmd.Args
		for _, assign := range cmd.Assigns {
			if assign.Array != nil {
				for _, element := range assign.Array.Elems {
					words = append(words, element.Value)
				}
			}
		}
	case *syntax.ForClause:
		if loop, ok := cmd.Loop.(*syntax.WordIter); ok {
			words = loop.Items
		}
	}
	return slices.ContainsFunc(words, func(word *syntax.Word) bool {
		return word != nil && slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
			text, ok := part.(*syntax.Lit)
			return ok && strings.Contains(text.Value, "**/")
		})
	})
}

// leaf shows a symlink as a plain file, which a glob matches and does not enter.
type leaf struct{ fs.DirEntry }

func (leaf) Type() fs.FileMode { return 0 }
