package e2e

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/nfsclient"
	"github.com/durafs/durafs/internal/testenv"
)

// seaweed starts SeaweedFS with an empty bucket, and returns the variables that lead to it.
func seaweed(t *testing.T) (env []string) {
	t.Helper()
	program := testenv.NeedProgram(t, "weed")
	dir, err := os.MkdirTemp("", "weed") // short enough for sockets
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	const id, secret = "test-id", "test-secret"
	writeFile(t, filepath.Join(dir, "s3.json"), `{"identities": [{"name": "test", "actions": ["Admin", "Read", "Write", "List"],
		"credentials": [{"accessKey": "`+id+`", "secretKey": "`+secret+`"}]}]}`)
	flags := []string{
		"-logtostderr", "server", "-s3", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=.", "-s3.config=s3.json", "-master.peers=none", "-master.telemetry=false",
		"-master.volumeSizeLimitMB=256", "-volume.max=32", "-volume.minFreeSpace=200MiB", "-s3.port.iceberg=0",
		"-filer.localSocket=" + filepath.Join(dir, "filer"), "-s3.localSocket=" + filepath.Join(dir, "s3"),
	}
	ports := freePorts(t, 8)
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		flags = append(flags, fmt.Sprintf("-%s.port=%d", part, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", part, ports[2*i+1]))
		// No flag moves this one.
		t.Cleanup(func() { _ = os.Remove(fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, ports[2*i+1])) })
	}
	log, err := os.Create(filepath.Join(dir, "log"))
	must(t, err)
	defer log.Close()
	server := exec.CommandContext(t.Context(), program, flags...)
	server.Dir, server.Stdout, server.Stderr = dir, log, log
	// Writes would wait for ten seconds while it adds more volumes to a new bucket.
	server.Env = []string{"HOME=" + dir, "WEED_MASTER_VOLUME_GROWTH_COPY_1=1"}
	must(t, server.Start())
	t.Cleanup(func() {
		if _ = server.Wait(); t.Failed() {
			text := readFile(t, log.Name())
			t.Logf("the end of SeaweedFS's log:\n%s", text[max(0, len(text)-4000):])
		}
	})

	address := fmt.Sprint("127.0.0.1:", ports[0])
	client, err := minio.New(address, &minio.Options{Creds: credentials.NewStaticV4(id, secret, ""), Region: "us-east-1", MaxRetries: 1})
	must(t, err)
	taken := 0
	eventually(t, "SeaweedFS takes objects", func() bool {
		time.Sleep(100 * time.Millisecond)
		_ = client.MakeBucket(t.Context(), "bucket", minio.MakeBucketOptions{})
		if _, err := client.PutObject(t.Context(), "bucket", "ready", strings.NewReader("x"), 1, minio.PutObjectOptions{}); err == nil {
			taken++
		}
		return taken == 3
	})
	return []string{
		"AWS_ENDPOINT_URL=http://" + address, "AWS_ENDPOINT_URL_S3=", "AWS_REGION=us-east-1", "AWS_CA_BUNDLE=",
		"AWS_ACCESS_KEY_ID=" + id, "AWS_SECRET_ACCESS_KEY=" + secret, "AWS_SESSION_TOKEN=",
	}
}

func TestTakeoverOnSeaweedFS(t *testing.T) {
	t.Parallel()
	testenv.NeedFUSE(t)
	env := seaweed(t)
	// Most of each is a wait for the lease to run out, so they share one turn.
	var both sync.WaitGroup
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "paused": syscall.SIGSTOP} {
		both.Go(func() {
			t.Run(name, func(t *testing.T) {
				takeOver(t, append(slices.Clip(env), "DURAFS_REPLICA=s3://bucket/a b+é/"+name), signal)
			})
		})
	}
	both.Wait()
}

func takeOver(t *testing.T, env []string, signal syscall.Signal) {
	old, heir := newUser(t), newUser(t)
	old.env, heir.env = env, env
	root := old.mount("ws", "mnt")
	old.run(append([]string{"fs", "mkdir", "ws"}, modelFolders()...)...)
	large := string(randomBytes([32]byte{1}, 9<<20))
	old.run("fork", "ws", "branch")
	old.put("ws:branch", "large", large)
	old.run("snapshot", "ws:branch", "kept")
	old.run("fs", "rm", "ws:branch", "large")
	pid, ws := old.status().PID, old.client().Workspace("ws")
	heir.refused(fmt.Sprintf("(pid %d)", pid), "fs", "ls", "ws")

	// The load runs until an operation fails.
	export := old.export("ws")
	nfs, err := nfsclient.Mount(export.Listen, export.Path)
	must(t, err)
	defer nfs.Disconnect()
	load := &workload{root: root, ws: ws, nfs: nfs, tree: model{}, rng: rand.New(rand.NewPCG(1, uint64(signal)))}
	history, flushed := []string{load.tree.String()}, 0
	busy, ended := make(chan struct{}), make(chan error, 1)
	go func() {
		for step := 1; ; step++ {
			_, err := load.step()
			if history = append(history, load.tree.String()); err == nil && step <= 300 && step%60 == 0 {
				_, err = ws.Flush(context.Background())
				flushed = step
			}
			if step == 400 {
				close(busy)
			}
			if err != nil {
				ended <- err
				return
			}
		}
	}()
	select {
	case <-busy:
	case err := <-ended:
		t.Fatalf("the load failed: %v", err)
	}
	must(t, syscall.Kill(pid, signal))
	resume := sync.OnceFunc(func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
	defer resume()

	eventually(t, "the heir takes over", func() bool {
		time.Sleep(500 * time.Millisecond)
		return heir.try(nil, "fs", "ls", "ws").status == 0
	})
	heir.run("check", "ws")
	inherited := readModel(t, heir.mount("ws", "mnt")).String()
	equal(t, "a file of the snapshot", heir.run("fs", "cat", "ws@kept", "large") == large, true)
	equal(t, "the branch", heir.run("fs", "ls", "ws:branch"), "a\nb\nc\n")
	heir.put("ws", "a/heir", "the heir's")
	heir.run("flush", "ws")
	want := readModel(t, heir.path("mnt")).String()

	resume()
	failure := <-ended
	if !slices.Contains(history[flushed:], inherited) {
		t.Fatalf("the heir has state %d (-1: none) of %d, and state %d was flushed", slices.Index(history, inherited), len(history), flushed)
	}
	if signal == syscall.SIGSTOP {
		eio := errors.Is(failure, syscall.EIO) || strings.Contains(failure.Error(), "NFS3ERR_IO")
		if code := api.CodeOf(failure); !eio && code != api.CodeOwned && code != api.CodeUnavailable {
			t.Errorf("after the pause, the load failed with %v", failure)
		}
		eventually(t, "the old owner knows", func() bool { return strings.Contains(old.try(nil, "status").stderr, "took it over") })
		old.refused("took it over", "flush", "ws")
		old.try(nil, "nfs", "--stop", "--force", "ws")
		old.try(nil, "unmount", "mnt")
	} else {
		contains(t, "the warning of the mount", old.try(nil, "status").stderr, "was not mounted again", "is owned by")
	}
	old.refused("is owned by", "fs", "ls", "ws")
	heir.run("stop")

	equal(t, "the tree, back on the first machine", readModel(t, old.mount("ws", "mnt")).String(), want)
	left := inherited
	if unsent := old.status().Replica.Unsent; len(unsent) > 0 {
		left = readModel(t, old.mount(string(unsent[0]), "unsent")).String()
	}
	// A kill takes what is in memory with it, and a pause takes nothing.
	from := map[syscall.Signal]int{syscall.SIGKILL: slices.Index(history, inherited), syscall.SIGSTOP: len(history) - 2}[signal]
	if !slices.Contains(history[from:], left) {
		t.Errorf("the old owner has kept state %d (-1: none), and had reached %d", slices.Index(history, left), from)
	}
}
