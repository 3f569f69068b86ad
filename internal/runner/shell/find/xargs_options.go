package find

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

type xargsOptions struct {
	// At most one of these is set: the last that was given.
	placeholder       string
	maxLines, maxArgs int
	overruled         bool

	maxChars, maxProcs                     int
	delimiter, last, file, slotName        string
	skipEmpty, verbose, exact, showsLimits bool
}

func (o *xargsOptions) declare(flags *pflag.FlagSet) {
	flags.SetInterspersed(false)
	flags.BoolFuncP("null", "0", "items end in a NUL", func(string) error { return o.setDelimiter(`\0`) })
	flags.FuncP("delimiter", "d", "items end in this `character`", o.setDelimiter)
	flags.StringVarP(&o.file, "arg-file", "a", "-", "read the items from this `file`")
	flags.StringVarP(&o.last, "eof", "E", "", "stop at this `item`")
	flags.FuncP("replace", "I", "run once for each line, with that in place of this `text`", o.setPlaceholder)
	flags.FuncP("max-lines", "L", "give a command this `number` of lines", func(n string) error { return o.setCount(&o.maxLines, n) })
	flags.FuncP("max-args", "n", "give a command this `number` of items", func(n string) error { return o.setCount(&o.maxArgs, n) })
	flags.IntVarP(&o.maxChars, "max-chars", "s", maxCommand, "the most bytes in a command")
	flags.IntVarP(&o.maxProcs, "max-procs", "P", 1, "how many commands run at once")
	flags.StringVar(&o.slotName, "process-slot-var", "", "set this `variable` to a number that no other running command has")
	flags.BoolVarP(&o.skipEmpty, "no-run-if-empty", "r", false, "run nothing without input")
	flags.BoolVarP(&o.verbose, "verbose", "t", false, "print each command")
	flags.BoolVarP(&o.exact, "exit", "x", false, "fail if a command is too long for -n")
	flags.BoolVar(&o.showsLimits, "show-limits", false, "print the most bytes in a command")
}

// spellOut rewrites -i, -l and -e, whose values are optional, as the options that need one.
func spellOut(args []string) []string {
	full := map[byte][2]string{'i': {"--replace=", "{}"}, 'l': {"--max-lines=", "1"}, 'e': {"--eof=", ""}}
	short := map[string]string{"--replace": "-i", "--max-lines": "-l", "--eof": "-e"}
	var out []string
	for len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-' && args[0] != "--" {
		arg := args[0]
		args = args[1:]
		if letter, ok := short[arg]; ok {
			arg = letter
		}
		rest := strings.TrimLeft(arg[1:], "0rtx")
		if rest != "" && full[rest[0]][0] != "" {
			if before := arg[:len(arg)-len(rest)]; before != "-" {
				out = append(out, before)
			}
			out = append(out, full[rest[0]][0]+cmp.Or(rest[1:], full[rest[0]][1]))
			continue
		}
		out = append(out, arg)
		valueFollows := len(rest) == 1 || slices.Contains([]string{
			"--delimiter", "--arg-file", "--max-args", "--max-chars", "--max-procs", "--process-slot-var",
		}, arg)
		if valueFollows && len(args) > 0 {
			out, args = append(out, args[0]), args[1:]
		}
	}
	return append(out, args...)
}

func (o *xargsOptions) setDelimiter(text string) error {
	if o.delimiter = text; len(text) > 1 && text[0] == '\\' {
		o.delimiter = unescape(text)
	}
	if len(o.delimiter) != 1 {
		return errors.New(`it must be one byte, or an escape such as \n`)
	}
	return nil
}

func (o *xargsOptions) setPlaceholder(text string) error {
	if text == "" {
		return errors.New("it is empty")
	}
	o.overruled = o.overruled || o.maxLines+o.maxArgs > 0
	o.placeholder, o.maxLines, o.maxArgs = text, 0, 0
	return nil
}

func (o *xargsOptions) setCount(count *int, text string) error {
	n, err := strconv.Atoi(text)
	switch {
	case err != nil || n < 1:
		return errors.New("it must be a number, and at least 1")
	case n == 1 && count == &o.maxArgs && o.placeholder != "": // which is what -I does
		return nil
	}
	o.overruled = o.overruled || o.placeholder != "" || o.maxLines+o.maxArgs > *count
	o.placeholder, o.maxLines, o.maxArgs = "", 0, 0
	*count = n
	return nil
}
