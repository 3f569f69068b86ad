package glob

import (
	"errors"
	"io/fs"
	"testing"
)

func TestWhatAFilterKeeps(t *testing.T) {
	for _, c := range []struct {
		Filter
		found string
		want  bool
	}{
		{Filter{Root: "/"}, "/any", true},
		{Filter{Root: "/", Name: "*.go"}, "/src/a.go", true},
		{Filter{Root: "/", Name: "src/*.go"}, "/src/a.go", false},
		{Filter{Root: "/", Name: "*.{go,ts}"}, "/a.go", false},
		{Filter{Root: "/", Name: "{"}, "/{", true},
		{Filter{Root: "/", Glob: "*.{go,ts}"}, "/src/a.ts", true},
		{Filter{Root: "/", Glob: "*.go"}, "/a.go/b", false},
		{Filter{Root: "/", Glob: "src/*.go"}, "/src/deep/a.go", false},
		{Filter{Root: "/", Glob: "src/**/*.go"}, "/src/a.go", true},
		{Filter{Root: "/", Glob: "src/**"}, "/src/deep/a.go", true},
		{Filter{Root: "/", Glob: "{src/a,b}.go"}, "/src/a.go", true},
		{Filter{Root: "/", Glob: "/a.go"}, "/src/a.go", false},
		{Filter{Root: ".", Glob: "./src/"}, "./src", true},
		{Filter{Root: "src", Glob: "deep/*"}, "src/deep/a.go", true},
		{Filter{Root: "src/", Glob: "src/deep/*"}, "src/deep/a.go", true},
		{Filter{Root: "/", Glob: "app/[id]/*.{ts,tsx}"}, "/app/[id]/page.tsx", true},
		{Filter{Root: "/", Glob: "app/[id]/*"}, "/app/d/page.tsx", true},
		{Filter{Root: "/", Glob: "app/[id]/*"}, "/app/[slug]/page.tsx", false},
		{Filter{Root: "/", Glob: "**/(shop)/[[...slug]]/*"}, "/app/(shop)/[[...slug]]/page.tsx", true},
		{Filter{Root: "/", Glob: "{{project}}/*.py"}, "/{{project}}/a.py", true},
		{Filter{Root: "/", Glob: "app/[id]/*.[jt]s"}, "/app/[id]/p.ts", true},
		{Filter{Root: "/", Glob: "{{name}}/*.{ts,js}"}, "/{{name}}/p.ts", true},
		{Filter{Root: "/", Glob: "[id].*"}, "/pages/[id].vue", true},
		{Filter{Root: "/", Name: "[id].vue"}, "/pages/[id].vue", true},
		{Filter{Root: "/", Name: "b*", Glob: "*.go"}, "/a.go", false},
		{Filter{Root: "/", Name: "a*", Glob: "*.ts"}, "/a.go", false},
	} {
		if err := c.Check(); err != nil || c.Keeps(c.found) != c.want {
			t.Errorf("%+v: it keeps the path: %v (%v)", c, !c.want, err)
		}
		if name := c.NarrowestName(); c.want && !(Filter{Name: name}).Keeps(c.found) {
			t.Errorf("%+v: the name pattern %q drops the path", c, name)
		}
	}
}

func TestMalformedPatternsAreRefused(t *testing.T) {
	for _, f := range []Filter{{Name: "["}, {Glob: "["}, {Glob: "*.{go"}} {
		if err := f.Check(); !errors.Is(err, fs.ErrInvalid) {
			t.Errorf("%+v gives %v", f, err)
		}
	}
}
