package archive

import (
	"archive/tar"
	"errors"
	"regexp"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// A transform is one s/pattern/replacement/flags of --transform.
type transform struct {
	pattern            *regex.Regexp
	replacement, flags string
}

var (
	errTransform     = errors.New("it must be like s/old/new/")
	replacementPiece = regexp.MustCompile(`(?s)&|\\.`)
	changesCase      = regexp.MustCompile(`^(?:[^\\]|\\.)*\\[LUluE]`)
)

func parseTransforms(text string) (all []transform, err error) {
	for text != "" {
		if len(text) < len("s///") || text[0] != 's' {
			return nil, errTransform
		}
		pattern, rest, _ := cutUnescaped(text[2:], text[1])
		replacement, rest, ok := cutUnescaped(rest, text[1])
		t := transform{replacement: replacement}
		t.flags, text, _ = strings.Cut(rest, ";")
		switch {
		case !ok:
			return nil, errTransform
		case strings.Trim(t.flags, "gixrRsShH") != "" || changesCase.MatchString(replacement):
			return nil, program.Unsupported("a change of case, or flags other than gixrRsShH")
		}
		options := regex.Options{IgnoreCase: strings.Contains(t.flags, "i")}
		if strings.Contains(t.flags, "x") {
			options.Syntax = regex.Extended
		}
		if t.pattern, err = regex.Compile(pattern, options); err != nil {
			return nil, err
		}
		all = append(all, t)
	}
	return all, nil
}

func cutUnescaped(text string, delimiter byte) (before, after string, found bool) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return text[:i], text[i+1:], true
		case '\\':
			i++
		}
	}
	return text, "", false
}

// rename transforms a member's name and link. The flags R, S and H spare names, symlinks and hard links.
func rename(h *tar.Header, transforms []transform) {
	for _, t := range transforms {
		if !strings.Contains(t.flags, "R") {
			h.Name = t.apply(h.Name)
		}
		if h.Typeflag == tar.TypeSymlink && !strings.Contains(t.flags, "S") || h.Typeflag == tar.TypeLink && !strings.Contains(t.flags, "H") {
			h.Linkname = t.apply(h.Linkname)
		}
	}
}

func (t transform) apply(name string) string {
	var out strings.Builder
	end := 0
	for match := range t.pattern.All([]byte(name)) {
		out.WriteString(name[end:match[0]])
		out.WriteString(replacementPiece.ReplaceAllStringFunc(t.replacement, func(piece string) string {
			if piece == "&" {
				piece = `\0`
			}
			switch group := 2 * int(piece[1]-'0'); {
			case piece[1] < '0' || piece[1] > '9':
				return piece[1:]
			case group < len(match) && match[group] >= 0:
				return name[match[group]:match[group+1]]
			}
			return ""
		}))
		if end = match[1]; !strings.Contains(t.flags, "g") {
			break
		}
	}
	return out.String() + name[end:]
}
