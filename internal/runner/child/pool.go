package child

import (
	"context"
	"sync"
	"time"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/allownet"
	"github.com/durafs/durafs/internal/runner"
)

// spareLife is how long a process waits for the next job.
const spareLife = 5 * time.Minute

// Pool runs each job in a new process. After one, it keeps the next process ready.
type Pool struct {
	argv []string

	mu     sync.Mutex // guards the rest
	spare  *process
	expiry *time.Timer
	closed bool
}

// NewPool takes the command that calls Main.
func NewPool(argv ...string) *Pool { return &Pool{argv: argv} }

// Run gives a job a view, which should have SeenAt set to runner.Root, some bytes of memory, and some domains.
// If ctx ends, it kills the job and returns the cause.
func (p *Pool) Run(ctx context.Context, view *billyfs.FS, job runner.Job, memory int64, allowed allownet.List) (_ runner.Outcome, err error) {
	child := p.take()
	if child == nil {
		if child, err = spawn(p.argv); err != nil {
			return runner.Outcome{}, err
		}
	}
	go p.refill()
	return child.run(ctx, view, job, memory, allowed)
}

func (p *Pool) take() *process {
	p.mu.Lock()
	defer p.mu.Unlock()
	child := p.spare
	if child == nil {
		return nil
	}
	p.spare = nil
	if p.expiry.Stop(); !child.alive() {
		child.discard()
		return nil
	}
	return child
}

func (p *Pool) refill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spare != nil || p.closed {
		return
	}
	if p.spare, _ = spawn(p.argv); p.spare != nil { // the next Run reports a failure
		p.expiry = time.AfterFunc(spareLife, p.dropSpare)
	}
}

func (p *Pool) dropSpare() {
	if child := p.take(); child != nil {
		child.discard()
	}
}

// Close ends the process that waits.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.dropSpare()
}
