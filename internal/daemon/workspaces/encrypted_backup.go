package workspaces

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/durafs/durafs/internal/agekeys"
	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/durable"
	"github.com/durafs/durafs/internal/rawtext"
)

// BackupEncrypted is Backup, into an age file. The plain copy is made in the home, and so never touches the disk at path.
func (r *Registry) BackupEncrypted(ctx context.Context, ref api.Ref, path string, recipients []string) (api.Backup, error) {
	to, err := agekeys.ParseRecipients(recipients)
	if err != nil {
		return api.Backup{}, api.Errorf(api.CodeInvalid, "%v", err)
	}
	if path, err = r.host.Outside(path); err != nil {
		return api.Backup{}, err
	}
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) {
		return api.Backup{}, api.Missing("folder", "cannot create %s: make the folder %s first", path, filepath.Dir(path))
	}
	if err := refuseTaken(path); err != nil {
		return api.Backup{}, err
	}
	plain, discard, err := r.stage()
	if err != nil {
		return api.Backup{}, err
	}
	defer discard()
	if _, err := r.Backup(ctx, ref, plain); err != nil {
		return api.Backup{}, err
	}
	size, err := encryptFile(plain, path, to)
	return api.Backup{Path: rawtext.String(path), FileBytes: size}, err
}

func refuseTaken(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w: choose another name, or remove it first", path, fs.ErrExist)
	}
	return nil
}

// encryptFile makes a file that appears only when it is whole and on disk.
func encryptFile(from, path string, to agekeys.Recipients) (size int64, err error) {
	in, err := os.Open(from)
	if err != nil {
		return 0, err
	}
	defer in.Close()
	out, err := os.CreateTemp(filepath.Dir(path), ".durafs-backup-*")
	if err != nil {
		return 0, err
	}
	defer os.Remove(out.Name())
	defer out.Close()
	sealed, err := to.Encrypt(out)
	if err != nil {
		return 0, err
	}
	if _, err := io.Copy(sealed, in); err != nil {
		return 0, err
	}
	if err := sealed.Close(); err != nil {
		return 0, err
	}
	size, err = out.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, out.Sync(), out.Close(), refuseTaken(path)); err != nil {
		return 0, err
	}
	return size, durable.Rename(out.Name(), path)
}
