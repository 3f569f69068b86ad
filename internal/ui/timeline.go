package ui

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/durafs/durafs/internal/api"
)

const (
	momentsPerPage = 50
	// logLife is how long a log is used while the workspace's trees keep their names.
	logLife = time.Minute
)

func timelineRoutes() []route {
	logs := &logCache{}
	return []route{
		{"GET /w/{ws}/timeline", serveTimeline},
		{"GET /w/{ws}/timeline/moments", func(v *visit) error { return serveMoments(v, logs) }},
		{"GET /w/{ws}/timeline/step", serveStepFiles},
		{"POST /w/{ws}/timeline/snapshot", serveSnapshot},
	}
}

// past is what a branch has been.
type past struct {
	branch api.Ref
	// points are newest first.
	points []api.Checkpoint
	// folder is set if the branch stands for a project's folder, which takes only an apply and its undo.
	folder string
}

func (v *visit) pastOf(tree api.Ref) (p past, err error) {
	p.branch = onBranch(tree, branchOf(tree))
	if branchOf(tree) == api.MainBranch {
		p.folder = v.hostFolder()
	}
	p.points, err = v.on(p.branch).Checkpoints(v.ctx)
	return p, err
}

func (p past) index(point string) int {
	return slices.IndexFunc(p.points, func(c api.Checkpoint) bool { return c.Name == point })
}

// after selects the state that follows a checkpoint: the next one that is kept, or else the branch as it is.
func (p past) after(point string) api.Ref {
	if i := p.index(point); i > 0 {
		return atPoint(p.branch, p.points[i-1].Name)
	}
	return p.branch
}

// undone says whether the step of the checkpoint at an index has been taken back. In a project, an undo marks that
// checkpoint. Elsewhere it marks those that it goes back past, which begin with the next.
func (p past) undone(i int) bool {
	if p.folder != "" {
		return p.points[i].Undone
	}
	return i > 0 && p.points[i-1].Undone
}

func (v *visit) mayRestore(p past) bool { return v.rights().History && p.folder == "" }

// compareLink leads to the diffs from a point to a later tree. A token for one branch can read no review, and gets none.
func (v *visit) compareLink(point string, later api.Ref, pairs ...any) string {
	if v.rights().Confined {
		return ""
	}
	return v.link(later, "compare", append(pairs, "against", selectorOf(atPoint(later, point)))...)
}

func serveTimeline(v *visit) error {
	v.ref = onBranch(v.ref, branchOf(v.ref))
	if v.who.Folder != "" {
		return v.page("timeline-confined", "timeline", "Timeline", nil)
	}
	if _, err := v.on(v.ref).Stat(v.ctx, "/", false); err != nil {
		return err
	}
	return v.page("timeline", "timeline", "Timeline", v.param("before"))
}

// timelinePage is some of a branch's moments, newest first.
type timelinePage struct {
	Days   []timelineDay
	Folder string
	// Newest and Older are links to other pages, if there are such. Empty says that nothing has happened yet.
	Newest, Older string
	Empty         bool
}

type timelineDay struct {
	Name    string
	Moments []moment
}

func serveMoments(v *visit, logs *logCache) error {
	p, err := v.pastOf(v.ref)
	if err != nil {
		return err
	}
	log, err := logs.of(v, p.branch)
	if err != nil {
		return err
	}
	var runs []api.RunRecord
	if v.rights().Exec {
		if runs, err = v.on(p.branch).Runs(v.ctx); err != nil {
			return err
		}
	}
	all := v.momentsOf(p, log, runs)
	page := timelinePage{Folder: p.folder, Empty: len(all) <= 1}
	if before := v.param("before"); before != "" {
		nanos, err := strconv.ParseInt(before, 10, 64)
		if err != nil {
			return api.Errorf(api.CodeInvalid, "%.40q is not a place in the timeline: open the timeline again", before)
		}
		all = slices.DeleteFunc(all, func(m moment) bool { return m.When.UnixNano() >= nanos })
		page.Newest = v.link(p.branch, "timeline")
	}
	if len(all) > momentsPerPage {
		all = all[:momentsPerPage]
		page.Older = v.link(p.branch, "timeline", "before", all[len(all)-1].When.UnixNano())
	}
	page.Days = byDay(all, time.Now())
	return v.part("moments", page)
}

func byDay(moments []moment, now time.Time) (days []timelineDay) {
	const layout = "Monday 2 January 2006"
	near := map[string]string{now.Format(layout): "Today", now.AddDate(0, 0, -1).Format(layout): "Yesterday"}
	for _, m := range moments {
		name := m.When.In(now.Location()).Format(layout)
		if near[name] != "" {
			name = near[name]
		}
		if len(days) == 0 || days[len(days)-1].Name != name {
			days = append(days, timelineDay{Name: name})
		}
		day := &days[len(days)-1]
		day.Moments = append(day.Moments, m)
	}
	return days
}

// logCache has the last log that was read. Only a log has the snapshots' times, but it reads every
// chunk's row for their sizes, which is too much for each change of a file.
type logCache struct {
	mu    sync.Mutex // guards the rest, and is not held across a request
	key   []string   // the workspace, and then its trees
	log   []api.LogEntry
	until time.Time
}

func (c *logCache) of(v *visit, branch api.Ref) ([]api.LogEntry, error) {
	trees, err := v.on(branch).Trees(v.ctx)
	if err != nil {
		return nil, err
	}
	key := append([]string{branch.Name + branch.Path}, trees...)
	c.mu.Lock()
	log, fresh := c.log, slices.Equal(key, c.key) && time.Now().Before(c.until)
	c.mu.Unlock()
	if fresh {
		return log, nil
	}
	if log, err = v.on(branch).Log(v.ctx); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.key, c.log, c.until = key, log, time.Now().Add(logLife)
	return log, nil
}

func serveSnapshot(v *visit) error {
	name := strings.TrimSpace(v.param("name"))
	if _, err := v.tree.Snapshot(v.ctx, name); err != nil {
		return err
	}
	return v.done(v.link(v.ref, "timeline"), notice{Tone: "good", Text: "Took the snapshot " + name + "."})
}
