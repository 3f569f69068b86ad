package program

import (
	"cmp"
	"crypto/rand"
	"io/fs"
	"os"
	"path"
)

// A Rewrite is the new content of a file. It waits under another name until Commit, so that a tool which fails or
// is killed leaves the file whole.
type Rewrite struct {
	File
	files      Files
	name, temp string
	mode       fs.FileMode
}

// Rewrite starts to replace a file. The caller must call Commit or Discard.
func (p *Process) Rewrite(name string, mode fs.FileMode) (*Rewrite, error) {
	dir, _ := path.Split(name)
	temp := dir + "." + p.Name + rand.Text()
	file, err := p.Files.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return &Rewrite{file, p.Files, name, temp, mode}, nil
}

// Commit gives the new content the file's name. The old is kept under the name backup, unless that is "".
func (r *Rewrite) Commit(backup string) error {
	err := cmp.Or(r.Close(), r.files.Chmod(r.temp, r.mode))
	if err == nil && backup != "" {
		err = r.files.Rename(r.name, backup)
	}
	if err == nil {
		err = r.files.Rename(r.temp, r.name)
	}
	if err != nil {
		_ = r.files.Remove(r.temp) // the first error is the one to report
	}
	return err
}

// Discard leaves the file as it was.
func (r *Rewrite) Discard() {
	_ = r.Close() // the content is not wanted
	_ = r.files.Remove(r.temp)
}
