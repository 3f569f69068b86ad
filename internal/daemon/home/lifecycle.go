package home

import "path/filepath"

// Staging has workspaces that are being made, and get their names when they are whole.
func (h Dir) Staging() string { return filepath.Join(h.State(), "staging") }

// Images has the trees of templates, each as a workspace that is ready to be copied.
func (h Dir) Images() string { return filepath.Join(h.State(), "images") }

// Catalog has what a list says of each workspace that is closed.
func (h Dir) Catalog() string { return filepath.Join(h.State(), "catalog") }

// Cards is the file that caches the same for the workspaces in the bucket.
func (h Dir) Cards() string { return filepath.Join(h.State(), "cards.json") }

// Trash has the deleted workspaces that can be brought back.
func (h Dir) Trash() string { return filepath.Join(h.State(), "trash") }
