package git

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
	"github.com/durafs/durafs/internal/runner/shell/regex"
)

// addPickFlags adds -S and -G, which choose changes by their text.
func (d *differ) addPickFlags(flags *pflag.FlagSet) {
	ignoresCase := func() bool { is, _ := flags.GetBool("regexp-ignore-case"); return is } // only log has it
	flags.FuncP("S", "S", "take only changes in how often a file has this text", func(text string) error {
		count := func(lines []string) int {
			if ignoresCase() {
				return strings.Count(strings.ToLower(strings.Join(lines, "")), strings.ToLower(text))
			}
			return strings.Count(strings.Join(lines, ""), text)
		}
		d.picks = func(found delta) bool { return count(found.before) != count(found.after) }
		return choose(text != "", nil, fatal("%v", program.Unsupported("git's -S with no text")))
	})
	flags.FuncP("G", "G", "take only changes with a line that matches", func(source string) error {
		exact, err := regex.Compile(source, regex.Options{Syntax: regex.Extended})
		folded, _ := regex.Compile(source, regex.Options{Syntax: regex.Extended, IgnoreCase: true})
		matches := func(line string) bool {
			return choose(ignoresCase(), folded, exact).Match([]byte(strings.TrimSuffix(line, "\n")))
		}
		d.picks = func(found delta) bool {
			return slices.ContainsFunc(found.edits, func(e edit) bool {
				return slices.ContainsFunc(found.before[e.start:e.end], matches) || slices.ContainsFunc(found.after[e.newStart:e.newEnd], matches)
			})
		}
		return err
	})
}

func (d *differ) picked(changes []change) (kept []change, err error) {
	for _, c := range changes {
		found, err := d.delta(c)
		if err != nil {
			return nil, err
		}
		if d.picks(found) {
			kept = append(kept, c)
		}
	}
	return kept, nil
}
