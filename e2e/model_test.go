package e2e

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/nfsclient"
	"github.com/durafs/durafs/vfscore"
)

// model is the files that a tree should have. Hard links share a modelFile.
type model map[string]*modelFile

type modelFile struct {
	data []byte
	sum  uint32
}

func (f *modelFile) set(data []byte) { f.data, f.sum = data, crc32.ChecksumIEEE(data) }

func modelFolders() []string { return []string{"a", "b", "c"} }

func (m model) String() string {
	var b strings.Builder
	firstName := map[*modelFile]string{}
	for _, name := range slices.Sorted(maps.Keys(m)) {
		f := m[name]
		if firstName[f] == "" {
			firstName[f] = name
		}
		fmt.Fprintf(&b, "%s = %s, %d bytes, %08x\n", name, firstName[f], len(f.data), f.sum)
	}
	return b.String()
}

func readModel(t *testing.T, root string) model {
	t.Helper()
	tree, byInode := model{}, map[uint64]*modelFile{}
	for _, dir := range modelFolders() {
		entries, err := os.ReadDir(filepath.Join(root, dir))
		must(t, err)
		for _, entry := range entries {
			name := filepath.Join(dir, entry.Name())
			var st syscall.Stat_t
			must(t, syscall.Stat(filepath.Join(root, name), &st))
			if byInode[st.Ino] == nil {
				byInode[st.Ino] = &modelFile{}
				byInode[st.Ino].set([]byte(readFile(t, filepath.Join(root, name))))
			}
			tree[name] = byInode[st.Ino]
		}
	}
	return tree
}

// workload changes a mounted tree and its model alike, one atomic step at a time.
type workload struct {
	root string
	ws   client.Workspace
	tree model
	rng  *rand.Rand
	nfs  *nfsclient.Client
}

func (w *workload) name() string {
	return filepath.Join(modelFolders()[w.rng.IntN(len(modelFolders()))], strconv.Itoa(w.rng.IntN(6)))
}

func (w *workload) bytes(n int) []byte {
	var seed [32]byte
	binary.LittleEndian.PutUint64(seed[:], w.rng.Uint64())
	return randomBytes(seed, n)
}

func randomBytes(seed [32]byte, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8(seed).Read(data)
	return data
}

// step changes the model even if the operation fails, since a crash can hide a
// success. Durable says that the tree is on disk as of this step.
func (w *workload) step() (durable bool, err error) {
	name, other := w.name(), w.name()
	path, otherPath := filepath.Join(w.root, name), filepath.Join(w.root, other)
	f := w.tree[name]
	switch roll := w.rng.IntN(100); {
	case roll < 2:
		if f == nil {
			f = &modelFile{}
			w.tree[name] = f
		}
		f.set(w.bytes(w.rng.IntN(2 * vfscore.ChunkSize)))
		_, err = w.ws.Put(context.Background(), name, bytes.NewReader(f.data))
		return true, err
	case f == nil:
		w.tree[name] = &modelFile{}
		return false, os.WriteFile(path, nil, 0o644)
	case roll < 5:
		return true, fsync(path)
	case roll < 15:
		delete(w.tree, name)
		return false, syscall.Unlink(path)
	case roll < 25 && w.tree[other] != f:
		w.tree[other] = f
		delete(w.tree, name)
		return false, syscall.Rename(path, otherPath)
	case roll < 35 && w.tree[other] == nil:
		w.tree[other] = f
		return false, linkAfterStat(path, otherPath)
	case roll < 45:
		size := w.rng.IntN(len(f.data) + 5000)
		f.set(resized(f.data, size))
		return false, os.Truncate(path, int64(size))
	default:
		return w.write(f, name)
	}
}

// linkAfterStat has the kernel fetch the count of links first. On any FUSE mount, a
// stat that overlaps the removal of another name can leave the kernel's count at
// 0, and link then fails with ENOENT and does not ask the daemon.
func linkAfterStat(path, other string) error {
	if _, err := os.Stat(path); err != nil {
		return err
	}
	return os.Link(path, other)
}

// write starts on a page and stays within a chunk, so that nothing on the way
// splits it into steps.
func (w *workload) write(f *modelFile, name string) (durable bool, _ error) {
	page := os.Getpagesize()
	offset := w.rng.IntN(vfscore.ChunkSize/page) * page
	size := 1 + w.rng.IntN(min(20000, vfscore.ChunkSize-offset))
	if w.rng.IntN(10) == 0 {
		offset, size = 0, vfscore.ChunkSize
	}
	offset += w.rng.IntN(3) / 2 * vfscore.ChunkSize
	data := w.bytes(size)
	content := resized(f.data, max(len(f.data), offset+size))
	copy(content[offset:], data)
	f.set(content)

	if w.rng.IntN(4) == 0 {
		return w.writeOverNFS(name, data, offset)
	}
	file, err := os.OpenFile(filepath.Join(w.root, name), os.O_WRONLY, 0)
	if err != nil {
		return false, err
	}
	_, err = file.WriteAt(data, int64(offset))
	return false, errors.Join(err, file.Close())
}

func (w *workload) writeOverNFS(name string, data []byte, offset int) (durable bool, _ error) {
	file, err := w.nfs.Open(name, os.O_WRONLY)
	if err != nil {
		return false, err
	}
	file.MoveTo(uint64(offset))
	if _, err := file.Write(data); err != nil || w.rng.IntN(8) > 0 {
		return false, err
	}
	return true, file.Sync()
}

func resized(data []byte, size int) []byte {
	if size <= len(data) {
		return data[:size]
	}
	return append(data, make([]byte, size-len(data))...)
}
