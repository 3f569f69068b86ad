package child

import (
	"syscall"
	"testing"

	"github.com/durafs/durafs/internal/expect"
)

func TestYieldLowersOnlyTheChildsPriority(t *testing.T) {
	priority := func(pid int) int { return expect.Value(syscall.Getpriority(syscall.PRIO_PROCESS, pid)) } // 20 - nice
	own := priority(syscall.Getpid())
	p, err := spawn([]string{"sleep", "60"})
	expect.OK(t, err)
	defer p.discard()
	p.yield()
	if got := priority(p.cmd.Process.Pid); got > 10 || priority(syscall.Getpid()) != own {
		t.Errorf("the child's nice value is %d, and ours %d", 20-got, 20-priority(syscall.Getpid()))
	}
}
