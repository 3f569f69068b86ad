package mcp

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/filetools"
)

const (
	maxNear = 5
	// maxCompared bounds the names of one folder that a hint looks at, and maxClimb the folders that it tries.
	maxCompared, maxClimb = 20_000, 8
)

// nextStep adds one to an error about a path.
func (c call) nextStep(ctx context.Context, name string, err error) error {
	switch api.CodeOf(err) {
	case api.CodeIsDir:
		return fmt.Errorf("%w: name a file; ls lists a folder", err)
	case api.CodeNotFound:
		if near := c.nearNames(ctx, name); len(near) > 0 {
			return fmt.Errorf("%w: these have a name like it: %s", err, strings.Join(near, ", "))
		}
		return fmt.Errorf("%w: paths start at the workspace's root, and ls or find shows what is there", err)
	}
	return err
}

// nearNames returns the paths that look like the first missing part of one.
func (c call) nearNames(ctx context.Context, missing string) (near []string) {
	for climbed := 0; climbed < maxClimb && missing != "." && missing != "/"; climbed++ {
		folder, wanted, compared := path.Dir(missing), path.Base(missing), 0
		err := c.ws.List(ctx, folder, func(info filetools.Info) error {
			if name := string(info.Name); name != wanted && isNear(name, wanted) {
				near = append(near, spellOut(path.Join(folder, name)))
			}
			if compared++; compared == maxCompared || len(near) == maxNear {
				return errFull
			}
			return nil
		})
		if errors.Is(err, errFull) || api.CodeOf(err) != api.CodeNotFound {
			break
		}
		missing = folder
	}
	return near
}

// isNear is true of names that differ only in case, accents, spaces and punctuation, or in their extension.
func isNear(a, b string) bool {
	stem := func(name string) string { return skeleton(strings.TrimSuffix(name, path.Ext(name))) }
	return skeleton(a) != "" && skeleton(a) == skeleton(b) || stem(a) != "" && stem(a) == stem(b)
}

func skeleton(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(name))
}

// spellOut quotes each name that is not plain ASCII, with escapes, since a model may not be able to type what it cannot see.
func spellOut(name string) string {
	names := strings.Split(name, "/")
	for i, name := range names {
		if names[i] = showPath(name); slices.ContainsFunc([]byte(name), func(b byte) bool { return b > unicode.MaxASCII }) {
			names[i] = fmt.Sprintf("%+q", name)
		}
	}
	return strings.Join(names, "/")
}
