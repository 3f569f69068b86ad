package filetools

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/rawtext"
)

func TestReplaceAllAgreesWithTheLibraryAndKeepsLineEnds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(most int) string {
		data := make([]byte, random.IntN(most+1))
		for i := range data {
			data[i] = "aab\n"[random.IntN(4)]
		}
		return string(data)
	}
	for range 5000 {
		content, old, fresh := text(30)+"\n", text(3), text(4)
		if old == "" || !strings.Contains(content, old) {
			continue
		}
		for _, end := range []string{"\n", "\r\n"} {
			r := Replacement{Old: rawtext.String(old), New: rawtext.String(fresh), All: true}
			got, err := r.apply([]byte(strings.ReplaceAll(content, "\n", end)))
			if want := strings.ReplaceAll(strings.ReplaceAll(content, old, fresh), "\n", end); err != nil || string(got) != want {
				t.Fatalf("%q to %q in %q: got %q, %v; want %q", old, fresh, content, got, err, want)
			}
		}
	}
	grown := Replacement{Old: "a", New: rawtext.String(strings.Repeat("b", 1<<10)), All: true}
	if _, err := grown.apply(bytes.Repeat([]byte("a"), 1<<20)); err == nil {
		t.Error("a file has grown to 1 GiB")
	}
}
