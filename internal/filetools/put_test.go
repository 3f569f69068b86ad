package filetools

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/durafs/durafs/billyfs"
	"github.com/durafs/durafs/internal/expect"
	"github.com/durafs/durafs/vfscore"
)

func TestPutSetsContentAndModeInOneStep(t *testing.T) {
	view, ws := newView(t)
	store(t, view, "f", "public")
	file, err := view.Resolve("f", true)
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 500 {
			for text, mode := range map[string]uint32{"public": 0o666, "a secret": 0o600} {
				info, err := Put(view, "f", strings.NewReader(text), PutOptions{Mode: &mode}, nil)
				if err != nil || info.Size != int64(len(text)) || info.Inode != uint64(file.Ino) {
					t.Errorf("put gave %+v, %v", info, err)
					return
				}
			}
		}
	}()
	var exposed vfscore.Attr
	for running := true; running; {
		select {
		case <-done:
			running = false
		default:
		}
		if a, _ := ws.Main().GetAttr(file.Ino); (a.Size == int64(len("a secret"))) != (a.Perm == 0o600) {
			exposed = a
		}
	}
	if exposed.Ino != 0 {
		t.Errorf("the file had %d bytes under mode %o", exposed.Size, exposed.Perm)
	}
}

func TestGrepFindsAFileThatIsReplacedAfterItsListing(t *testing.T) {
	view, _ := newView(t)
	store(t, view, "f", "old\n")
	old, err := view.Resolve("f", true)
	if err != nil {
		t.Fatal(err)
	}
	store(t, view, "temporary", "new\n")
	if err := view.Rename("temporary", "f"); err != nil {
		t.Fatal(err)
	}
	re, _ := GrepOptions{Pattern: "new"}.Regexp()
	found := 0
	err = (&search{view: view}).searchFile(t.Context(), newFileSearch(re, needlesOf(re), GrepOptions{}), listed{"f", old.Ino, old.Size}, func(Match) error {
		found++
		return nil
	})
	if err != nil || found != 1 {
		t.Errorf("found %d matches: %v", found, err)
	}
}

// removing removes a folder as it is read, and is then at its end.
type removing struct {
	view   *billyfs.FS
	folder string
}

func (r removing) Read([]byte) (int, error) {
	return 0, cmp.Or(r.view.Remove(r.folder), io.EOF)
}

func TestAPutWithoutParentsDoesNotBringBackItsFolder(t *testing.T) {
	view, _ := newView(t)
	expect.OK(t, Mkdir(view, "d", 0, false))
	if _, err := Put(view, "d/f", removing{view, "d"}, PutOptions{NoParents: true}, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the put gave %v", err)
	}
	if _, err := view.Lstat("d"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("looking for the folder gave %v", err)
	}
}
