package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/durafs/durafs/client"
	"github.com/durafs/durafs/internal/rawtext"
)

// printf leaves a failure to write for the final Flush to report.
func (a *app) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(a.out, format, args...)
	if a.terminal {
		_ = a.out.Flush()
	}
}

// name makes a user's name fit to print. A pipe gets the very bytes, as from ls.
func (a *app) name(s rawtext.String) string {
	if a.terminal {
		return rawtext.Name(string(s))
	}
	return string(s)
}

// text does the same for a line that holds a user's text.
func (a *app) text(s rawtext.String) string {
	if a.terminal {
		return rawtext.Line(string(s))
	}
	return string(s)
}

// say writes a line to standard error, which is for people wherever it goes.
func (a *app) say(message string) {
	_ = a.out.Flush()
	fmt.Fprintln(os.Stderr, "durafs:", rawtext.Line(message))
}

func (a *app) warn(message string) { a.say("warning: " + message) }

func (a *app) report(err error) {
	message := strings.TrimSpace(err.Error())
	if errors.Is(err, client.ErrUnreachable) {
		message += "; the command may or may not have taken effect"
		if a.daemon.Remote() == "" {
			message += ", and the next one restarts the daemon"
		}
	}
	a.say(strings.ReplaceAll(message, "\n", "; "))
}

func (a *app) addJSONFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print JSON")
	return cmd
}

func (a *app) printJSON(value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		a.printf("%s\n", escapeControls(text))
	}
	return err
}

// printJSONArray prints what produce emits as it comes, one element to a line.
// If produce fails, the array is left open, and so cannot pass for whole.
func printJSONArray[T any](a *app, produce func(emit func(T) error) error) error {
	separator := "["
	err := produce(func(item T) error {
		text, err := json.Marshal(item)
		if err == nil {
			a.printf("%s\n%s", separator, escapeControls(text))
			separator = ","
		}
		return err
	})
	switch {
	case err != nil:
	case separator == "[":
		a.printf("[]\n")
	default:
		a.printf("\n]\n")
	}
	return err
}

// escapeControls escapes the characters that JSON allows bare but a terminal
// would act on. They can only be inside strings, so the meaning is the same.
func escapeControls(text []byte) string {
	var b strings.Builder
	for _, r := range string(text) {
		if r >= 0x7f && rawtext.Unsafe(r) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// printTable aligns rows of cells, which hold no tabs or line breaks.
func (a *app) printTable(rows [][]string) {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush()
	for line := range strings.Lines(aligned.String()) {
		a.printf("%s\n", strings.TrimRight(line, " \n"))
	}
}

// cell makes a user's name fit for a table.
func cell(s rawtext.String) string { return rawtext.Name(string(s)) }

func size(n int64) string { return humanize.IBytes(uint64(max(n, 0))) }

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}
