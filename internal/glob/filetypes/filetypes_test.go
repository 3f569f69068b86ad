package filetypes

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"testing"
)

func TestTypesGoByTheLastName(t *testing.T) {
	set, err := Of("ts", "make")
	for file, want := range map[string]bool{"a/b.tsx": true, ".ts": true, "/x/Makefile": true, "a.ts/b": false, "a.TS": false, "a.js": false} {
		if err != nil || set.Has(file) != want {
			t.Errorf("%s: want %v (%v)", file, want, err)
		}
	}
}

func TestEveryPatternIsWellFormed(t *testing.T) {
	set, err := Of(Names()...)
	for _, pattern := range set {
		_, malformed := path.Match(pattern, "")
		err = errors.Join(err, malformed)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestAnUnknownTypeListsTheKnown(t *testing.T) {
	if _, err := Of("go", "golang"); !errors.Is(err, fs.ErrInvalid) || !strings.Contains(err.Error(), `"golang"`) || !strings.Contains(err.Error(), "go, gradle") {
		t.Error(err)
	}
}
