package program

import (
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/spf13/pflag"
)

// Flags returns an empty set of options, which parses as GNU's tools do. An option that has only a letter takes that
// letter as its long name too.
func (p *Process) Flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet(p.Name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// Parse reads args into flags. If the tool must end instead, Parse has said why, and exit is its status: 0 after
// --help or --version, and otherwise usage. An option that is not in the set is refused by name.
func (p *Process) Parse(flags *pflag.FlagSet, args []string, usage int) (exit int, done bool) {
	err := flags.Parse(args)
	var unknown *pflag.NotExistError
	switch {
	case err == nil:
		return 0, false
	case errors.Is(err, pflag.ErrHelp):
		fmt.Fprintf(p.Stdout, "Usage: %s [OPTION]...\n%s", flags.Name(), flags.FlagUsages())
		return 0, true
	case errors.As(err, &unknown) && unknown.GetSpecifiedName() == "version":
		fmt.Fprintf(p.Stdout, "%s (durafs)\n", flags.Name())
		return 0, true
	case errors.As(err, &unknown):
		option := "--" + unknown.GetSpecifiedName()
		if unknown.GetSpecifiedShortnames() != "" {
			option = option[1:]
		}
		err = Unsupported("the option %s", strconv.Quote(option))
	}
	return p.Fail(usage, "%v", err), true
}
