package server

import (
	"encoding/json"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/shares"
	"github.com/durafs/durafs/internal/tokens"
	"github.com/durafs/durafs/vfscore"
)

// followLink is linkRoute, as the OpenAPI file spells it.
const followLink = "GET /v1/shares/{ws}/{link}/{path}"

func (s oneWorkspace) Keeper() *shares.Keeper {
	keeper, _ := shares.NewKeeper(filepath.Join(filepath.Dir(s.ws.Path()), "shares"), "") // only a key file can be at fault
	return keeper
}
func (oneWorkspace) IssuerOf(tokens.Token) (string, error) { return "", nil }
func (oneWorkspace) LinkBase(bool) string                  { return "https://files.example.com" }

// addShare shares the root under the ID 1, and returns the link.
func addShare(t *testing.T, ws *vfscore.Workspace) string {
	t.Helper()
	claim := shares.Claim{ID: "1", Expires: time.Now().Add(time.Hour)}
	must(t, shares.Records{Workspace: "demo", Tree: ws.Main()}.Add(shares.Record{Claim: claim, Path: "/", Type: api.TypeDir}))
	link, err := oneWorkspace{ws: ws}.Keeper().Sign("demo", claim)
	must(t, err)
	return link
}

func TestLinksKeepToTheirLimits(t *testing.T) {
	f := newFiles(t)
	for _, life := range []string{"0s", "-1h", "8761h", "1d", "60"} {
		f.want(400, "POST /shares?path=/&expires_in="+life, "")
	}
	f.want(404, "POST /shares?path=missing", "")
	f.want(404, "DELETE /shares/..%2Fkey", "")

	var last api.Share
	must(t, json.Unmarshal(f.want(200, "POST /shares?path=/&expires_in=8760h", "").Body.Bytes(), &last))
	must(t, f.ws.Main().Stage(func(e *vfscore.Edit) error {
		note, err := e.Note("share/" + last.ID)
		for i := 1; i < 1000 && err == nil; i++ {
			err = e.SetNote("share/"+strconv.Itoa(i), note)
		}
		return err
	}))
	f.want(400, "POST /shares?path=/", "")
	f.want(204, "DELETE /shares/"+last.ID, "")
	f.want(200, "POST /shares?path=/", "")
}
