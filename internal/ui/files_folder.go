package ui

import (
	"slices"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/api"
)

const (
	entriesOnPage = 100
	// maxSorted is the size up to which a folder is sorted without asking. Sorting reads all its names for each page.
	maxSorted = 2000

	orderByName, orderStored = "name", "stored"
)

// listing is one page of a folder.
type listing struct {
	Entries []api.Info
	Total   int
	// First and Next lead to other pages, if there are such. Sort is set if the entries are not in the order of their names.
	First, Next, Sort string
}

// Items says how much a folder holds.
func (*listing) Items(folder api.Info) string { return plural(int(folder.Size), "item") }

func (v *visit) listFolder(folder api.Info) (_ *listing, err error) {
	// The links to other pages name the order, since a cursor belongs to one, and the folder may grow.
	order, list := orderByName, v.tree.ListPage
	l := &listing{Total: int(folder.Size)}
	if asked := v.param("order"); asked == orderStored || asked == "" && l.Total > maxSorted {
		order, list = orderStored, v.tree.ListPageUnsorted
		l.Sort = v.link(v.ref, "files", "path", folder.Path, "order", orderByName)
	}
	page := client.Page{Limit: entriesOnPage, Cursor: v.param("cursor")}
	var next string
	if l.Entries, next, err = list(v.ctx, string(folder.Path), page); err != nil {
		return nil, err
	}
	if page.Cursor != "" {
		l.First = v.link(v.ref, "files", "path", folder.Path, "order", order)
	}
	if next != "" {
		l.Next = v.link(v.ref, "files", "path", folder.Path, "order", order, "cursor", next)
	}
	if l.First == "" && l.Next == "" {
		l.Entries = foldersFirst(l.Entries)
	}
	return l, nil
}

func foldersFirst(entries []api.Info) []api.Info {
	var folders, others []api.Info
	for _, entry := range entries {
		if entry.Type == api.TypeDir {
			folders = append(folders, entry)
		} else {
			others = append(others, entry)
		}
	}
	return slices.Concat(folders, others)
}
