package e2e

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/testenv"
)

func (u *user) export(ws string, flags ...string) (export api.Export) {
	u.t.Helper()
	args := append([]string{"nfs", ws, "--json"}, flags...)
	r := u.try(nil, args...)
	if runtime.GOOS == "darwin" && strings.Contains(r.stdout, `"unguarded"`) {
		_, r.stderr, _ = strings.Cut(r.stderr, "\n") // macOS 27 gets a warning for every port
	}
	must(u.t, json.Unmarshal([]byte(u.succeeded(r, args)), &export))
	return export
}

// connectToExport returns once a NULL call is answered. A dial alone returns before the server knows of its client.
func connectToExport(t *testing.T, network, address string) net.Conn {
	t.Helper()
	const lastFragment, callSize, replySize = 1 << 31, 40, 24
	call := struct {
		Mark, XID, Type, RPCVersion, Program, Version, Procedure uint32
		NoAuth                                                   [4]uint32
	}{Mark: lastFragment | callSize, RPCVersion: 2, Program: 100003, Version: 3}
	conn, err := net.Dial(network, address)
	must(t, err)
	must(t, conn.SetDeadline(time.Now().Add(patience)))
	must(t, binary.Write(conn, binary.BigEndian, call))
	_, err = io.ReadFull(conn, make([]byte, binary.Size(call.Mark)+replySize))
	must(t, err)
	return conn
}

func TestExportsComeBackAfterACrash(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	first, second := u.export("a", "--async"), u.export("b")
	u.refused("is taken", "nfs", "c", "--listen", first.Listen)
	u.crash()
	equal(t, "the exports", fmt.Sprint(u.status().Exports), fmt.Sprint([]api.Export{first, second}))
}

func TestExportWhosePortWasTakenIsReported(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	export := u.export("ws")
	u.crash()
	var squatter net.Listener
	eventually(t, "the port is free", func() bool {
		squatter, _ = net.Listen("tcp", export.Listen)
		return squatter != nil
	})
	if r := u.try(nil, "list"); r.status != 0 || !strings.Contains(r.stderr, "ws was not exported again") {
		t.Fatalf("exit status %d: %s", r.status, r.stderr)
	}
	must(t, squatter.Close())
	equal(t, "the export, asked for again", fmt.Sprint(u.export("ws")), fmt.Sprint(export))
}

func TestBranchesAndSnapshotsAreExportedSideBySide(t *testing.T) {
	t.Parallel()
	testenv.NeedProgram(t, "nfs-cat")
	u := newUser(t)
	u.put("ws", "f", "old\n")
	u.run("snapshot", "ws", "s")
	u.run("fork", "ws", "b")
	u.put("ws", "f", "main\n")
	u.put("ws:b", "f", "branch\n")
	script := `url() { echo "nfs://127.0.0.1$2/$3?nfsport=$1&mountport=$1"; }; echo new > new;`
	for _, ws := range []string{"ws", "ws:b", "ws@s"} {
		e := u.export(ws)
		script += fmt.Sprintf(`nfs-cat "$(url %d %s f)"; nfs-cp new "$(url %[1]d %[2]s new)" > /dev/null 2>&1 || echo refused;`, e.Port, e.Path)
	}
	u.crash()
	u.refused("nfs --stop ws:b", "delete", "ws:b")
	equal(t, "what a client saw", u.shell(script), "main\nbranch\nold\nrefused\n")
	equal(t, "the branch's new file", u.run("fs", "cat", "ws:b", "new"), "new\n")
}

func TestAnExportDoesNotStrandItsClientsSilently(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	export := u.export("ws")
	client := connectToExport(t, "tcp", export.Listen)
	defer client.Close()
	u.refused("still connected", "nfs", "ws", "--stop")

	u.run("stop")
	squatter, err := net.Listen("tcp", export.Listen)
	must(t, err)
	defer squatter.Close()
	if r := u.try(nil, "nfs", "ws"); r.status != 0 || !strings.Contains(r.stderr, fmt.Sprint("port ", export.Port)) {
		t.Fatalf("exit status %d: %s", r.status, r.stderr)
	}
}

func TestExportHasASocketForAMacThatCannotTellUsers(t *testing.T) {
	t.Parallel()
	for name, folder := range map[string]string{"in the home": "it's a $home", "elsewhere": "a,b"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			top, err := os.MkdirTemp("/tmp", "") // short enough for a socket
			must(t, err)
			t.Cleanup(func() { must(t, os.RemoveAll(top)) })
			u := newUser(t)
			u.home, u.env = filepath.Join(top, folder), []string{"DURAFS_NFS_TRANSPORT=socket"}
			export := u.export("ws")
			words := strings.Split(u.shell(`printf '%s\n' `+export.MountCommands["darwin"]), "\n")
			_, socket, _ := strings.Cut(strings.Split(words[2], ",")[1], "port=")
			equal(t, "the socket answers", listening(socket), true)
			equal(t, "the command shows the port's path", strings.Contains(words[3], export.Path), false)

			u.env = nil
			u.crash()
			equal(t, "the export after a crash", fmt.Sprint(u.status().Exports), fmt.Sprint([]api.Export{export}))
			client := connectToExport(t, "unix", socket)
			u.refused("still connected", "nfs", "ws", "--stop")
			must(t, client.Close())
			u.run("nfs", "ws", "--stop")
			_, err = os.Lstat(socket)
			equal(t, "the socket is gone", os.IsNotExist(err), true)
		})
	}
}
