package doctor

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/durafs/durafs/internal/daemon/home"
	"github.com/durafs/durafs/internal/daemon/records"
	"github.com/durafs/durafs/internal/fusehost"
	"github.com/durafs/durafs/internal/rawtext"
)

const answerWait = 5 * time.Second

// deadMounts asks the FUSE mounts of every durafs process, whatever its home.
func deadMounts(ctx context.Context, h home.Dir, under string) []Finding {
	mounts, err := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) {
		return !fusehost.IsDurafs(m) || !strings.HasPrefix(m.Mountpoint+"/", strings.TrimSuffix(under, "/")+"/"), false
	})
	if err != nil {
		return []Finding{finding("mount", Missing, asRoot("mount -t proc proc /proc"), "cannot look for dead mounts: %v", err)}
	}
	layers := map[string]int{} // a mount that came back after a crash has the dead one beneath
	for _, m := range mounts {
		layers[m.Mountpoint]++
	}
	findings := make([]Finding, len(layers))
	var asking sync.WaitGroup
	for i, dir := range slices.Sorted(maps.Keys(layers)) {
		asking.Go(func() { findings[i] = askMount(ctx, h, dir, layers[dir]) })
	}
	asking.Wait()
	return slices.DeleteFunc(findings, func(f Finding) bool { return f.State == "" })
}

func askMount(ctx context.Context, h home.Dir, dir string, layers int) Finding {
	forEach := func(command string) string { return command + strings.Repeat(" "+rawtext.ShellWord(dir), layers) }
	// Unlike stat, this is never answered from the kernel's cache.
	answer := make(chan error, 1)
	go func() { answer <- unix.Statfs(dir, &unix.Statfs_t{}) }()
	select {
	case <-ctx.Done():
	case <-time.After(answerWait):
	case err := <-answer:
		switch {
		case err == nil:
			return finding("mount", OK, "", "%s answers", dir)
		case !errors.Is(err, unix.ENOTCONN) && !errors.Is(err, unix.ECONNABORTED):
			return Finding{} // another user's
		case records.Of(h).WillRestore(dir):
			return finding("mount", Problem, "durafs status", "%s is dead, until the next daemon brings it back", dir)
		case os.Geteuid() == 0:
			return finding("mount", Problem, forEach("umount -l"), "%s is dead, and not this home's", dir)
		}
		return finding("mount", Problem, "fusermount3 -uz "+rawtext.ShellWord(dir), "%s is dead, and not this home's", dir)
	}
	return finding("mount", Problem, asRoot(forEach("umount -fl")),
		"%s has not answered in %v. If its daemon is only suspended, resume that with kill -CONT: forcing the mount off fails the programs that wait for it", dir, answerWait)
}
