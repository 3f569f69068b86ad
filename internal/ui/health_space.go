package ui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/durafs/durafs/internal/api"
)

// maxPlottedTrees is how many trees get a colour of their own.
const maxPlottedTrees = 6

// plot is a whole, and the shares that make it up.
type plot struct {
	Title  string
	Total  int64
	Shares []plotShare
}

type plotShare struct {
	Name, Note string
	// Link may be empty. Class gives it its colour.
	Link, Class string
	Bytes       int64
	// These are percentages of the whole: where it starts and how wide it is, and that rounded for reading.
	X, Width, Percent string
}

// Half is the middle of the plot's axis.
func (p plot) Half() int64 { return p.Total / 2 }

func plotOf(title string, shares []plotShare) plot {
	p := plot{Title: title, Shares: shares}
	for _, s := range shares {
		p.Total += s.Bytes
	}
	var start float64
	for i, s := range shares {
		part := percentOf(s.Bytes, p.Total)
		s.X, s.Width, s.Percent = fmt.Sprintf("%.3f%%", start), fmt.Sprintf("%.3f%%", part), fmt.Sprintf("%.0f%%", part)
		if s.Bytes > 0 && part < 1 {
			s.Percent = "<1%"
		}
		shares[i], start = s, start+part
	}
	return p
}

func percentOf(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

type spacePlots struct {
	Content, File plot
	Measured      time.Time
}

// serveSpace reads every chunk's row, so its part is not live.
func serveSpace(v *visit) error {
	main := onBranch(v.ref, api.MainBranch)
	log, err := v.on(main).Log(v.ctx)
	if err != nil {
		return err
	}
	status, err := v.on(main).Status(v.ctx)
	if err != nil {
		return err
	}
	// The figures are from slightly different moments, so a difference may be below 0.
	used := max(status.UsedBytes, status.StoredBytes)
	return v.part("space", spacePlots{
		Measured: time.Now(),
		Content:  plotOf("Stored content", v.contentShares(main, log, status.StoredBytes)),
		File: plotOf("The workspace's file", []plotShare{
			{Name: "Stored content", Note: "each piece once, however many files have it", Class: "lane-5", Bytes: status.StoredBytes},
			{Name: "Bookkeeping", Note: "names, attributes, indexes and run records", Class: "lane-0", Bytes: used - status.StoredBytes},
			{Name: "Free pages and the log", Note: "used again for later changes", Class: "spare", Bytes: max(0, status.FileBytes-used)},
		}),
	})
}

// contentShares splits what is stored. The API does not say how much of the rest is shared, and how much only history has.
func (v *visit) contentShares(main api.Ref, log []api.LogEntry, stored int64) (shares []plotShare) {
	slices.SortStableFunc(log, func(a, b api.LogEntry) int { return cmp.Compare(b.UniqueBytes, a.UniqueBytes) })
	others := plotShare{Name: plural(len(log)-maxPlottedTrees, "other tree"), Note: "each alone", Class: "lane-0"}
	for i, e := range log {
		stored -= e.UniqueBytes
		if i >= maxPlottedTrees {
			others.Bytes += e.UniqueBytes
			continue
		}
		tree := onBranch(main, e.Name)
		if e.Kind == "snapshot" {
			tree.Tree = api.Tree{Branch: e.Branch, Snapshot: e.Name}
		}
		shares = append(shares, plotShare{
			Name: treeName(tree), Note: "only in this " + e.Kind, Link: v.link(tree, "files"),
			Class: fmt.Sprint("lane-", i+1), Bytes: e.UniqueBytes,
		})
	}
	if len(log) > maxPlottedTrees {
		shares = append(shares, others)
	}
	rest := plotShare{Name: "Shared, or history", Note: "in several trees, or only in checkpoints and deleted branches", Class: "spare", Bytes: max(0, stored)}
	if len(log) == 1 {
		rest.Name, rest.Note = "History", "in checkpoints and deleted branches, or about to be freed"
	}
	return append(shares, rest)
}
