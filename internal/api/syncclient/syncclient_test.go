package syncclient

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/durafs/durafs/internal/api"
	"github.com/durafs/durafs/internal/api/admin"
	"github.com/durafs/durafs/sync"
	"github.com/durafs/durafs/vfscore"
)

func TestAMirrorKnowsTheErrorsThatItActsOn(t *testing.T) {
	for code, want := range map[api.Code]error{api.CodeRefused: sync.ErrRefused, api.CodeNoSpace: vfscore.ErrNoSpace, api.CodeDenied: nil} {
		daemon := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusBadRequest)
			_ = json.NewEncoder(w).Encode(api.Errorf(code, "the reason"))
		}))
		defer daemon.Close()
		c, err := admin.NewRemoteClient(daemon.URL, api.Access{})
		if err != nil {
			t.Fatal(err)
		}
		_, err = Transport(c.Workspace("demo")).Call(t.Context(), sync.OpPush, nil)
		if api.CodeOf(err) != code || err.Error() != "the reason" {
			t.Errorf("%s arrives as %v", code, err)
		}
		for _, known := range []error{sync.ErrRefused, vfscore.ErrNoSpace} {
			if errors.Is(err, known) != errors.Is(want, known) {
				t.Errorf("%s matches %q: %v", code, known, errors.Is(err, known))
			}
		}
	}
}

// Package api repeats these, so as not to import the core.
func TestTheWireAgreesWithTheCore(t *testing.T) {
	if api.MaxSyncMessage != sync.MaxMessage {
		t.Errorf("a message has at most %d bytes, and not %d", sync.MaxMessage, api.MaxSyncMessage)
	}
	if api.MainBranch != vfscore.MainBranch {
		t.Errorf("the main branch is %q, and not %q", vfscore.MainBranch, api.MainBranch)
	}
	for kind := vfscore.KindFile; kind <= vfscore.KindBlockDevice; kind++ {
		if !api.Type(kind.String()).Known() {
			t.Errorf("the wire has no type %v", kind)
		}
	}
}
