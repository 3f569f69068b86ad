package jq

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

type options struct {
	program    string
	files      []string
	libraries  []string
	named      *object
	positional []any

	nullInput, rawInput, slurp, stream, streamErrors, seq bool
	raw, joined, nulTerminated                            bool
	fromFile, exitStatus, monochrome, version             bool
	style

	// operandsAre is "args" or "jsonargs" once the operands are no longer files.
	operandsAre string
}

func (o *options) flags(p *program.Process) *pflag.FlagSet {
	flags := p.Flags()
	flags.BoolVarP(&o.nullInput, "null-input", "n", false, "run once on null, and leave the inputs to input and inputs")
	flags.BoolVarP(&o.rawInput, "raw-input", "R", false, "read each line as a string")
	flags.BoolVarP(&o.slurp, "slurp", "s", false, "read all inputs as one")
	flags.BoolVar(&o.stream, "stream", false, "read the inputs as [path, leaf] events")
	flags.BoolVar(&o.streamErrors, "stream-errors", false, "like --stream, with a parse error as the last event")
	flags.BoolVar(&o.seq, "seq", false, "read and write application/json-seq")
	flags.BoolVarP(&o.raw, "raw-output", "r", false, "write strings without quotes")
	flags.BoolVarP(&o.joined, "join-output", "j", false, "like -r, without newlines")
	flags.BoolVar(&o.nulTerminated, "raw-output0", false, "like -r, with NUL for the newline")
	flags.BoolVarP(&o.ascii, "ascii-output", "a", false, "escape what is not ASCII")
	flags.BoolVarP(&o.sortKeys, "sort-keys", "S", false, "sort the keys of objects")
	flags.BoolVarP(&o.color, "color-output", "C", false, "write in color")
	flags.BoolVarP(&o.monochrome, "monochrome-output", "M", false, "write without color")
	flags.BoolFuncP("compact-output", "c", "write each value on one line", func(string) error { o.indent = ""; return nil })
	flags.BoolFunc("tab", "indent with tabs", func(string) error { o.indent = "\t"; return nil })
	flags.Func("indent", "indent with `n` spaces", o.setIndent)
	flags.Bool("unbuffered", false, "write each value at once, as is always done")
	flags.BoolVarP(&o.fromFile, "from-file", "f", false, "take the first operand as a file that holds the program")
	flags.BoolVarP(&o.exitStatus, "exit-status", "e", false, "fail if the last result is false or null, or there is none")
	flags.StringArrayVarP(&o.libraries, "library-path", "L", nil, "look for modules in a `folder`")
	for _, name := range []string{"args", "jsonargs"} {
		flags.BoolFunc(name, "put the remaining operands in $ARGS.positional", func(string) error { o.operandsAre = name; return nil })
	}
	flags.BoolVarP(&o.version, "version", "V", false, "print the version of the language")
	flags.BoolVarP(&o.version, "build-configuration", "v", false, "the same as --version")
	for short, long := range map[string]string{
		"ascii": "ascii-output", "color": "color-output", "compact": "compact-output", "monochrome": "monochrome-output",
	} {
		alias := *flags.Lookup(long)
		alias.Name, alias.Shorthand, alias.Hidden = short, "", true
		flags.AddFlag(&alias)
	}
	return flags
}

func (o *options) setIndent(text string) error {
	n, err := strconv.Atoi(text)
	switch {
	case err != nil || n < -1 || n > 7:
		return errors.New("it takes a number from -1 to 7")
	case n == -1:
		o.indent = "\t"
	default:
		o.indent = strings.Repeat(" ", n)
	}
	return nil
}

// An option starts with a letter or a second dash, so that "-1" is a program.
var (
	optionWord      = regexp.MustCompile(`^-[-a-zA-Z]`)
	optionWithValue = regexp.MustCompile(`^(--indent|--library-path|-[a-zA-KM-Z]*L)$`)
)

// parse gives pflag one option at a time, since some take two values, and --args changes what follows it.
func (o *options) parse(p *program.Process) (exit int, done bool) {
	o.named, o.indent = newObject(), "  "
	flags := o.flags(p)
	var operands []string
	for args, ended := p.Args, false; len(args) > 0; {
		var err error
		used := 1
		switch isOption := !ended && optionWord.MatchString(args[0]); {
		case !isOption && (len(operands) == 0 || o.operandsAre == ""):
			operands = append(operands, args[0])
		case !isOption:
			var value any
			value, err = argument(p, strings.TrimSuffix(o.operandsAre, "s"), args[0])
			o.positional = append(o.positional, value)
		case args[0] == "--":
			ended = true
		case slices.Contains([]string{"--arg", "--argjson", "--slurpfile", "--rawfile"}, args[0]):
			used, err = 3, o.setVariable(p, args)
		default:
			if optionWithValue.MatchString(args[0]) {
				used = min(2, len(args))
			}
			if exit, done := p.Parse(flags, args[:used], exitUsage); done {
				return exit, true
			}
		}
		if err != nil {
			return p.Fail(exitUsage, "%v", err), true
		}
		args = args[used:]
	}
	if err := o.settle(p, operands); err != nil {
		return p.Fail(exitUsage, "%v", err), true
	}
	return 0, false
}

func (o *options) settle(p *program.Process, operands []string) error {
	o.raw = o.raw || o.joined || o.nulTerminated
	o.stream = o.stream || o.streamErrors
	o.color = o.color && !o.monochrome
	if len(operands) > 0 {
		o.program, o.files = operands[0], operands[1:]
	}
	if !o.fromFile {
		return nil
	}
	source, err := p.ReadInput(o.program)
	if err != nil {
		return fmt.Errorf("could not open %s: %w", o.program, err)
	}
	o.program = string(source)
	return nil
}

func (o *options) setVariable(p *program.Process, args []string) error {
	if len(args) < 3 {
		return fmt.Errorf("%s takes a name and a value", args[0])
	}
	value, err := argument(p, args[0][2:], args[2])
	if _, taken := o.named.find(args[1]); !taken { // as in jq, the first wins
		o.named.put(validText(args[1]), value)
	}
	return err
}

// argument reads a word of the command line in the way of an option.
func argument(p *program.Process, option, word string) (any, error) {
	switch option {
	case "arg":
		return validText(word), nil
	case "argjson", "jsonarg":
		value, err := fromJSON(word)
		if err != nil {
			return nil, fmt.Errorf("invalid JSON text passed as an argument: %w", err)
		}
		return value, nil
	}
	data, err := p.ReadInput(word)
	var value any = validText(string(data))
	if err == nil && option == "slurpfile" {
		value, err = allJSON(string(data))
	}
	if err != nil {
		return nil, fmt.Errorf("--%s %s: %w", option, word, err)
	}
	return value, nil
}
