package git

import (
	"math/rand/v2"
	"testing"
)

// Whatever a config file holds, reading it does not panic, and a value that is set reads back with the others intact.
func TestSettingsSurviveAnEdit(t *testing.T) {
	pieces := []string{"[a]", `[a "s\"b"]`, "[", "k", "v", " = ", "=", "\n", "\n", "\r\n", "\t", " ", `"`, `\`, "#", ";", "\xff", "\uFEFF"}
	random := rand.New(rand.NewPCG(1, 2))
	text := func(n int) (out string) {
		for range random.IntN(n) {
			out += pieces[random.IntN(len(pieces))]
		}
		return out
	}
	for range 20000 {
		file, value := "[a]"+text(10), text(4)
		before, err := parseSettings(file)
		if err != nil {
			continue
		}
		edited, err := assigning("a.new", value)(file, before)
		if err != nil {
			t.Fatalf("%q: %v", file, err)
		}
		after, err := parseSettings(edited)
		if err != nil || after.get("a.new") != value || after.get("a.k") != before.get("a.k") {
			t.Fatalf("%q with %q became %q: %v", file, value, edited, err)
		}
	}
}
