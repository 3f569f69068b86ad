package launch

// flushMount has nothing to do, since mounts on macOS are over NFS.
func flushMount(string) {}
