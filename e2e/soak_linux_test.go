package e2e

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var soakFor = flag.Duration("soak.duration", 0, "how long TestSoak runs; with 0 it is skipped")

// gauge is something that must not grow. Its noise is how far apart two peaks may lie anyway.
type gauge struct {
	name    string
	noise   int
	read    func() int
	samples []int
}

// TestSoak compares each gauge's peak in the last third of a steady load with that in the middle third.
func TestSoak(t *testing.T) {
	if *soakFor == 0 {
		t.Skip("scripts/torture runs it")
	}
	u := newUser(t)
	token := strings.TrimSpace(u.run("token", "create", "ws"))
	url := u.listen()
	r := newRig(u, "ws")
	load, pid, disconnect := r.connect(rand.New(rand.NewPCG(*crashSeed, 0)))
	defer disconnect()
	gauges := r.gauges(pid, url, token)

	var chores sync.WaitGroup
	var ended atomic.Bool
	r.startChores(&chores, &ended)
	endChores := func() { ended.Store(true); chores.Wait() }
	defer endChores()
	work := func(d time.Duration) {
		for until := time.Now().Add(d); time.Now().Before(until); r.operations++ {
			_, err := load.step()
			must(t, err)
			time.Sleep(2 * time.Millisecond)
		}
	}
	// Each run takes a checkpoint, so the load is steady only once those of its start have expired.
	const samples, keptCheckpoints = 90, 100
	eventually(t, "the first checkpoints have expired", func() bool {
		work(200 * time.Millisecond)
		points, err := r.daemon.Workspace(r.ref.String()).Checkpoints(t.Context())
		must(t, err)
		newest := 0
		if len(points) > 0 {
			newest, _ = strconv.Atoi(strings.TrimPrefix(points[0].Name, "_"))
		}
		return newest >= 2*keptCheckpoints
	})
	for range samples {
		work(*soakFor / samples)
		for _, g := range gauges {
			g.samples = append(g.samples, g.read())
		}
	}
	endChores()
	u.run("check", "ws")
	equal(t, "the tree", readModel(t, r.root).String(), r.tree.String())
	must(t, r.verifyChores())
	t.Logf("count: a soak of %v; %s", *soakFor, r)
	for _, g := range gauges {
		middle, last := slices.Max(g.samples[samples/3:2*samples/3]), slices.Max(g.samples[2*samples/3:])
		if t.Logf("count: peak %s: %d in the middle third, %d in the last", g.name, middle, last); last > middle+middle/10+g.noise {
			t.Errorf("%s grew: %v", g.name, g.samples)
		}
	}
}

func (r *rig) gauges(pid int, url, token string) []*gauge {
	number := func(text, after string) int {
		n, err := strconv.Atoi(regexp.MustCompile(after + `\s+(\d+)`).FindStringSubmatch(text)[1])
		must(r.t, err)
		return n
	}
	size := func(name string) func() int {
		return func() int {
			info, err := os.Stat(r.path("home", name))
			must(r.t, err)
			return int(info.Size() >> 20)
		}
	}
	return []*gauge{
		{name: "memory in MiB", noise: 32, read: func() int { return number(readFile(r.t, fmt.Sprint("/proc/", pid, "/status")), "VmRSS:") >> 10 }},
		{name: "descriptors", noise: 12, read: func() int {
			open, err := os.ReadDir(fmt.Sprint("/proc/", pid, "/fd"))
			must(r.t, err)
			return len(open)
		}},
		{name: "goroutines", noise: 16, read: func() int {
			request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, url+"/metrics", nil)
			must(r.t, err)
			request.Header.Set("Authorization", "Bearer "+token)
			response, err := http.DefaultClient.Do(request)
			must(r.t, err)
			defer response.Body.Close()
			metrics, err := io.ReadAll(response.Body)
			must(r.t, err)
			return number(string(metrics), "go_goroutines")
		}},
		{name: "log in MiB", noise: 32, read: size("ws.db-wal")},
		{name: "file in MiB", noise: 16, read: size("ws.db")},
	}
}
