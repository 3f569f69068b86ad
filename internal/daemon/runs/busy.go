package runs

import "github.com/durafs/durafs/vfscore"

// Busy says whether code is running on the workspace at a real path.
func (r *Runs) Busy(path string) bool { return r.runner.Uses(path, vfscore.Ref{}) }
