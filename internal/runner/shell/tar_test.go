package shell_test

import (
	"archive/tar"
	"bytes"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-billy/v5/util"

	"github.com/durafs/durafs/internal/runner"
	"github.com/durafs/durafs/internal/testenv"
)

// TestArchivesCrossOver has each side extract what the other has made.
func TestArchivesCrossOver(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the reference is GNU's tools")
	}
	for _, tool := range []string{"bzip2", "unzip", "xz", "zip", "zstd"} {
		testenv.NeedProgram(t, tool)
	}
	const more = `n=$(printf 'é%.0s' {1..90}); mkdir $n; seq 99999 > $n/$n; ln $n/$n hard; ln -s $n/$n soft; truncate -s 1M holes; `
	r := newRig(t)
	for _, c := range []struct {
		pack, unpack string
		onlyRead     bool
	}{
		{"tar -cf - .", "tar -xf -", false},
		{"tar -czf - --format=posix .", "tar -xzf -", false},
		{"tar -cJf - .", "tar -xJf -", false},
		{"tar --zstd -cf - .", "tar --zstd -xf -", false},
		{"tar -cf - . | gzip", "gunzip | tar -xf -", false},
		{`zip -qry "$TMPDIR/z.zip" .; cat "$TMPDIR/z.zip"`, `cat > z.zip; unzip -q z.zip; rm z.zip`, false},
		{"tar -cjSf - .", "tar -xjf -", true},
		{"tar -cSf - --format=posix --pax-option=comment=global .", "tar -xf -", true},
	} {
		dir := t.TempDir()
		host := osfs.New(dir, osfs.WithBoundOS())
		layOut(t, host)
		theirs := bash(t, dir, more+c.pack)
		want := snapshot(t, host)

		empty(t, r.view)
		got := r.run(t, runner.Job{Source: c.unpack, Stdin: strings.NewReader(theirs.stdout)})
		if tree := snapshot(t, r.view); got != (result{}) || !maps.Equal(tree, want) {
			t.Errorf("%s: %#v\n%s", c.unpack, got, diffTrees(tree, want))
		}
		if c.onlyRead {
			continue
		}
		ours := r.run(t, runner.Job{Source: c.pack, Env: []string{"TMPDIR=/tmp"}})
		file, dir := filepath.Join(t.TempDir(), "archive"), t.TempDir()
		check(t, os.WriteFile(file, []byte(ours.stdout), 0o644))
		got = bash(t, dir, "exec < '"+file+"'; "+c.unpack)
		if tree := snapshot(t, osfs.New(dir, osfs.WithBoundOS())); got != (result{}) || !maps.Equal(tree, want) {
			t.Errorf("%s: %s%#v\n%s", c.pack, ours.stderr, got, diffTrees(tree, want))
		}
	}
}

// tarOf makes an archive of "folder/", "symlink -> target", "link = first" and "file".
func tarOf(t *testing.T, members ...string) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, member := range members {
		h := tar.Header{Name: member, Mode: 0o700}
		if name, target, ok := strings.Cut(member, " -> "); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeSymlink, name, target
		} else if name, first, ok := strings.Cut(member, " = "); ok {
			h.Typeflag, h.Name, h.Linkname = tar.TypeLink, name, first
		} else if !strings.HasSuffix(member, "/") {
			h.Size = 600
		}
		check(t, w.WriteHeader(&h))
		_, err := w.Write(bytes.Repeat([]byte("x"), int(h.Size)))
		check(t, err)
	}
	check(t, w.Close())
	return archive.Bytes()
}

func TestTarStaysInItsTarget(t *testing.T) {
	r := newRig(t)
	r.expect(t, `mkdir outside; echo mine > outside/f`, result{})
	want := snapshot(t, r.view)
	for _, c := range []struct {
		members []string
		exit    int
	}{
		{[]string{"../outside/f"}, 2},
		{[]string{"/workspace/outside/f"}, 0},
		{[]string{"up -> ../outside", "up/f", "up/new/f"}, 2},
		{[]string{"up -> /workspace/outside", "up/f"}, 2},
		{[]string{"here -> .", "here/up -> ..", "up/outside/f"}, 2},
		{[]string{"d/", "l -> d", "l/f", "l -> ../outside", "l/f"}, 2},
		{[]string{"d/", "d -> ../outside", "d/f"}, 2},
		{[]string{"up -> ../outside", "up/"}, 0},
		{[]string{"f -> ../outside/f", "f"}, 0},
		{[]string{"f = ../outside/f"}, 2},
		{[]string{"up -> ../outside", "f = up/f"}, 2},
		{[]string{". -> ../outside", "f"}, 2},
	} {
		script := `mkdir target; tar -xpf - -C target; status=$?; rm -r target; exit $status`
		got := r.run(t, runner.Job{Source: script, Stdin: bytes.NewReader(tarOf(t, c.members...))})
		if tree := snapshot(t, r.view); got.exit != c.exit || !maps.Equal(tree, want) {
			t.Errorf("%q: %#v\n%s", c.members, got, diffTrees(tree, want))
		}
	}
}

func TestDamagedArchivesHarmNothing(t *testing.T) {
	r := newRig(t)
	r.expect(t, `echo mine > f`, result{})
	want := snapshot(t, r.view)
	for _, script := range []string{
		`tar -cf - f | head -c 514 | tar -xf -`,
		`mkdir /tmp/d; seq 9999 > /tmp/d/f; tar -czf - -C /tmp/d f | head -c 9000 | tar -xzf -`,
		`seq 9999 | gzip | head -c 9000 > f.gz; gunzip -f f.gz; status=$?; rm f.gz; exit $status`,
		`(cd /tmp; echo other > f; zip -q0 z.zip f; sed -i s/other/wrong/ z.zip); unzip -qo /tmp/z.zip`,
		`mv f f.zip; zip -q f.zip /dev/null; status=$?; mv f.zip f; exit $status`,
	} {
		got := r.run(t, runner.Job{Source: script})
		if tree := snapshot(t, r.view); got.exit == 0 || got.stderr == "" || !maps.Equal(tree, want) {
			t.Errorf("%s: %#v\n%s", script, got, diffTrees(tree, want))
		}
	}
}

func TestDamagedArchivesNeverPanic(t *testing.T) {
	r := newRig(t)
	random := rand.New(rand.NewPCG(5, 6))
	for _, c := range [][2]string{
		{"tar -cf - d", "tar -tvf"}, {"tar -czf - d", "tar -xOf"}, {"tar -cJf - d", "tar -xOf"}, {"tar --zstd -cf - d", "tar -xOf"},
		{"gzip -c d/f", "gzip -l"}, {"zip -qr /tmp/z.zip d; cat /tmp/z.zip", "unzip -o -d /tmp/out"},
	} {
		whole := r.run(t, runner.Job{Source: "rm -rf ./*; mkdir d; seq 99 > d/f; touch -d 2020-01-02 d/f d; " + c[0]}).stdout
		for i := range 30 {
			damaged := []byte(whole[:len(whole)-i%2*random.IntN(len(whole))])
			damaged[random.IntN(min(len(damaged), 1024))] = byte(random.Uint32())
			check(t, util.WriteFile(r.view, "bad"+strconv.Itoa(i), damaged, 0o644))
		}
		r.expect(t, `for f in bad*; do `+c[1]+` $f >/dev/null 2>&1; done; echo alive`, result{stdout: "alive\n"})
	}
}
