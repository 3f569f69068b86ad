package runner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-git/go-billy/v5/util"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/internal/runner"
)

func listed(changes *api.RunChanges) string {
	var all []string
	for _, d := range changes.Paths {
		all = append(all, fmt.Sprint(d.Status, " ", d.OldPath, d.Path))
	}
	return strings.Join(all, ", ")
}

func TestARecordHasWhatChangedWhileItRan(t *testing.T) {
	var work func()
	r, ws, start := newRunner(t, func(runner.Job) { work() })
	files := billyfs.New(ws.Main(), billyfs.Options{})
	write := func(name string) { expect.OK(t, util.WriteFile(files, name, []byte(name), 0o644)) }
	during := func(do func()) runner.Record {
		work = do
		run := start("x")
		<-run.Done()
		return run.Record()
	}
	write("old/a")
	write("gone")

	idle := during(func() {})
	edit := during(func() {
		write("new/deep/b")
		expect.OK(t, files.Rename("old", "moved"))
		expect.OK(t, files.Remove("gone"))
	})
	write("after")
	expect.Equal(t, "the checkpoint that both share", idle.Checkpoint+" "+edit.Checkpoint, "_1 _1")
	expect.Equal(t, "the idle run's count", idle.Changes.Count, 0)
	records, err := r.List(ws)
	expect.OK(t, err)
	expect.Equal(t, "the changes", listed(records[1].Changes), "removed /gone, renamed /old/moved, added /new/deep/b")
	expect.Equal(t, "the count after another's write", during(func() {}).Changes.Count, 0)
	expect.Equal(t, "one write", listed(during(func() { expect.OK(t, files.Remove("after")) }).Changes), "removed /after")

	install := during(func() {
		for i := range 300 {
			write(fmt.Sprint("node_modules/", i))
		}
		write("src/main.ts")
	}).Changes
	expect.Equal(t, "an install", fmt.Sprintln(install.Count, len(install.Paths), install.Paths[99].Path), "301 100 /src/main.ts\n")

	flood := during(func() {
		for i := range 6000 {
			expect.OK(t, files.Symlink("x", fmt.Sprint("links/", i)))
		}
	}).Changes
	expect.Equal(t, "a flood", fmt.Sprint(flood.TooMany, len(flood.Paths)), "true 0")
}
