package sed

import (
	"context"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// No script causes a panic, and one that is refused says why.
func TestRandomScripts(t *testing.T) {
	parts := append(strings.Fields(`s/ / /a/ s/a*/ s/\(.\)/ \1 \U \u \x & [ ] [: \ y/a/b/ 0 1 2 , $ ~ + ! { } ; a c i g G h H x n N p P l q z = I M é`), "\n", " ", "\xff")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var script string
		for range random.IntN(8) {
			script += parts[random.IntN(len(parts))]
		}
		var stderr strings.Builder
		exit := run(&program.Process{
			Ctx: context.Background(), Args: []string{"-e", script}, Stdin: strings.NewReader("a\n\né\xff"), Stdout: io.Discard, Stderr: &stderr,
		})
		if exit != 0 && stderr.Len() == 0 && !strings.Contains(script, "q") {
			t.Errorf("%q: status %d without a message", script, exit)
		}
	}
}
