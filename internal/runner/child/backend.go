package child

import (
	"context"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/runner"
)

// Backend runs jobs in a pool's processes.
type Backend struct{ Pool *Pool }

// Check implements runner.Backend.
func (Backend) Check(runner.Spec) (runner.Confinement, error) {
	return runner.Confinement{Name: "interpreter"}, nil
}

// Run implements runner.Backend.
func (b Backend) Run(ctx context.Context, spec runner.Spec, target runner.Target, job runner.Job) (runner.Outcome, error) {
	view := billyfs.New(target.Tree, billyfs.Options{ReadOnly: spec.ReadOnly, Umask: 0o022, SeenAt: runner.Root})
	job.Env = spec.Environment(job.Env)
	return b.Pool.Run(ctx, view, job, int64(spec.Memory), spec.AllowNet)
}
