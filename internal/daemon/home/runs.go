package home

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/durafs/durafs/internal/daemon/places"
)

// Sites holds the folders in which commands run. It is not in the state folder, which mounts and mirrors keep out of.
func (h Dir) Sites() string { return filepath.Join(string(h), ".runs") }

// Temp has the output of runs, and their temporary folders if it suits them.
func (h Dir) Temp() string { return filepath.Join(h.State(), "temp") }

// SavedOutputs has the whole output of recent runs, for agents to read.
func (h Dir) SavedOutputs() string { return filepath.Join(h.State(), "outputs") }

// Away is a private folder outside the home, which runs may have needed. A link in the home leads to it.
type Away struct {
	home Dir
	name string
}

// AwayMounts has the mounts of runs, if the home's path does not suit them.
func (h Dir) AwayMounts() Away { return Away{h, "away"} }

// AwayTemp has the temporary folders of runs, if the home's path does not suit them.
func (h Dir) AwayTemp() Away { return Away{h, "away-temp"} }

// Link is the path of the link.
func (a Away) Link() string { return filepath.Join(a.home.State(), a.name) }

// Find returns where the link leads, or "", and whether that is still this home's own
// folder. Once a reboot or a cleaner has removed it, another user may take its name.
func (a Away) Find() (dir string, ours bool) {
	dir, err := os.Readlink(a.Link())
	return dir, err == nil && strings.HasPrefix(filepath.Base(dir), "."+a.home.AwayPrefix()) && CheckPrivate(dir) == nil
}

// IsSite says whether dir is the folder of a run.
func (h Dir) IsSite(dir string) bool {
	elsewhere, _ := os.Readlink(h.AwayMounts().Link())
	return places.Within(dir, h.Sites()) || elsewhere != "" && places.Within(dir, elsewhere)
}
