package ui

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// The graph has a lane for each branch, and a step to the right for each fork or apply. It stretches to
// the width that it has, so a place across is in percent. Other lengths are in pixels.
const (
	maxLanes   = 20
	maxApplies = 40

	laneHeight = 34
	leastStep  = 28
	bend       = 22 // the width of a curve between lanes
	laneColors = 6
)

// apply is one branch's work going into another.
type apply struct {
	From, Into string
	When       time.Time
}

// sourceOf returns the branch whose apply or merge a checkpoint was taken for.
func sourceOf(point api.Checkpoint) (branch string, ok bool) {
	step, selector, _ := strings.Cut(string(point.Cause), " ")
	_, tree := api.SplitRef("ws" + selector)
	return tree.Branch, (step == "apply" || step == "merge") && tree.Branch != ""
}

type graph struct {
	LeastWidth, Height int
	Lanes              []lane
	Links              []curve
}

// lane is a branch, from its fork to now.
type lane struct {
	Name    string
	Start   float64
	Y       int
	Color   int
	Running bool
}

// curve is a fork or an apply. It has no Path if the other branch is not drawn.
type curve struct {
	Kind, Label, Path string
	When              time.Time
	// X and Y are its dot's, and Path is relative to that.
	X     float64
	Y     int
	Color int
}

// turn is a fork or an apply, before it has a place.
type turn struct {
	apply
	fork bool
}

// drawGraph takes the branches other than main, oldest first.
func drawGraph(branches []api.Branch, applies []apply, running map[string][]api.RunRecord) graph {
	turns := turnsOf(branches, applies)
	steps := len(turns) + 1
	g := graph{LeastWidth: steps * leastStep, Height: laneHeight * (len(branches) + 1)}
	lanes := map[string]lane{}
	addLane := func(name string, start float64) {
		l := lane{Name: name, Start: start, Y: laneHeight*len(g.Lanes) + laneHeight/2, Running: len(running[name]) > 0}
		if name != api.MainBranch {
			l.Color = 1 + (len(g.Lanes)-1)%laneColors
		}
		lanes[name], g.Lanes = l, append(g.Lanes, l)
	}
	addLane(api.MainBranch, 0)
	for i, t := range turns {
		x := 100 * float64(i+1) / float64(steps)
		if t.fork {
			addLane(t.Into, x)
		}
		g.Links = append(g.Links, curveOf(t, x, lanes))
	}
	return g
}

// turnsOf puts forks and the last applies in order.
func turnsOf(branches []api.Branch, applies []apply) (turns []turn) {
	forked := map[string]time.Time{}
	for _, b := range branches {
		forked[b.Name] = b.Created
		turns = append(turns, turn{apply{From: b.From, Into: b.Name, When: b.Created}, true})
	}
	applies = slices.SortedStableFunc(slices.Values(applies), func(a, b apply) int { return a.When.Compare(b.When) })
	for _, a := range applies[max(0, len(applies)-maxApplies):] {
		if a.When.Before(forked[a.Into]) {
			a.When = forked[a.Into]
		}
		turns = append(turns, turn{apply: a})
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return a.When.Compare(b.When) })
	return turns
}

func curveOf(t turn, x float64, lanes map[string]lane) curve {
	from, drawn := lanes[t.From]
	into := lanes[t.Into]
	c := curve{Kind: "apply", Label: t.From + " applied to " + t.Into, When: t.When, X: x, Y: into.Y, Color: from.Color}
	if t.fork {
		c.Kind, c.Label, c.Color = "fork", t.Into+" forked", into.Color
		if t.From != "" {
			c.Label += " from " + t.From
		}
	}
	if drawn {
		c.Path = fmt.Sprintf("M%[1]d %[2]d C0 %[2]d %[1]d 0 0 0", -bend, from.Y-into.Y)
	}
	return c
}
