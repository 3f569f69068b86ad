package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ewhauser/gbash/commands"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// split parses a command line as gbash will, into its options and its operands. For a bad one, which the command then
// reports, parsed is nil.
func split(inv *commands.Invocation, cmd commands.Command) (parsed *commands.ParsedCommand, options, operands []string) {
	quiet, spec := *inv, cmd.(commands.SpecProvider).Spec()
	quiet.Stderr = io.Discard
	parsed, action, err := commands.ParseCommandSpec(&quiet, &spec)
	if err != nil || action != "" {
		return nil, nil, nil
	}
	for _, given := range parsed.OptionOccurrences() {
		option := spec.Options[slices.IndexFunc(spec.Options, func(o commands.OptionSpec) bool { return o.Name == given.Name })]
		switch {
		case option.Long != "" && given.HasValue:
			options = append(options, "--"+option.Long+"="+given.Value)
		case option.Long != "":
			options = append(options, "--"+option.Long)
		case given.HasValue:
			options = append(options, "-"+string(option.Short), given.Value)
		default:
			options = append(options, "-"+string(option.Short))
		}
	}
	return parsed, options, parsed.Positionals()
}

// each runs a tool once for each operand, and goes on after one that fails, as GNU's tools do.
func each(ctx context.Context, inv *commands.Invocation, cmd commands.Command, operands []string, args func(operand string) []string) error {
	var failed error
	for _, operand := range operands {
		one := *inv
		stderr := &messages{w: inv.Stderr, stdout: inv.Stdout.(*output)}
		one.Args, one.Stderr = args(operand), stderr
		err := commands.RunCommand(ctx, cmd, &one)
		if ctx.Err() != nil || errors.Is(err, io.ErrClosedPipe) {
			return err
		}
		if err != nil {
			exit := report(cmd.Name(), err, stderr)
			if message, ok := commands.DiagnosticMessage(err); ok {
				fmt.Fprintln(stderr, message)
			}
			failed = &commands.ExitError{Code: exit.Code}
		}
	}
	return failed
}

// mendOperands is for the tools that gbash ends at the first operand that fails.
func mendOperands(cmd commands.Command) commands.CommandFunc {
	return func(ctx context.Context, inv *commands.Invocation) error {
		parsed, options, operands := split(inv, cmd)
		var folder []string
		if cmd.Name() == "cp" && len(operands) > 0 && !parsed.Has("target-directory") {
			last := len(operands) - 1
			if info, err := inv.FS.Stat(ctx, operands[last]); err != nil || !info.IsDir() || parsed.Has("no-target-directory") {
				return commands.RunCommand(ctx, cmd, inv)
			}
			operands, folder = operands[:last], operands[last:]
		}
		if len(operands) < 2 || cmd.Name() == "cp" && sharesName(operands) && !parsed.Has("parents") {
			return commands.RunCommand(ctx, cmd, inv) // one call of cp does not overwrite what it has just made
		}
		return each(ctx, inv, cmd, operands, func(operand string) []string {
			return slices.Concat(options, []string{"--", operand}, folder)
		})
	}
}

func sharesName(paths []string) bool {
	names := map[string]bool{}
	for _, p := range paths {
		names[path.Base(p)] = true
	}
	return len(names) < len(paths)
}

// mendStat adds %h, and words %N, %F and %a as GNU's does.
func mendStat(stat commands.Command) commands.CommandFunc {
	return func(ctx context.Context, inv *commands.Invocation) error {
		parsed, options, operands := split(inv, stat)
		if parsed == nil || cmp.Or(parsed.Value("format"), parsed.Value("printf")) == "" {
			return commands.RunCommand(ctx, stat, inv)
		}
		return each(ctx, inv, stat, operands, func(operand string) []string {
			describe, name := inv.FS.Lstat, "'%n'"
			if parsed.Has("dereference") {
				describe = inv.FS.Stat
			} else if target, err := inv.FS.Readlink(ctx, operand); err == nil {
				name += " -> '" + strings.ReplaceAll(target, "%", "%%") + "'"
			}
			fields := []string{"%%", "%%", "%N", name}
			if info, _ := describe(ctx, operand); info != nil {
				fields = append(fields, statFields(info)...)
			}
			var args []string
			for _, option := range options {
				args = append(args, strings.NewReplacer(fields...).Replace(option))
			}
			return append(args, "--", operand)
		})
	}
}

// statFields gives pairs of a field of stat's format, and its text.
func statFields(info fs.FileInfo) []string {
	links, kind := "1", "%F"
	if node, ok := info.(program.Node); ok {
		links = strconv.Itoa(int(node.Details().Links))
	}
	if info.Mode().IsRegular() && info.Size() == 0 {
		kind = "regular empty file"
	}
	return []string{"%h", links, "%F", kind, "%a", fmt.Sprintf("%o", program.Permissions(info))}
}

// mendWc sets the counts of a redirected file as close as those of a named one.
func mendWc(wc commands.Command) commands.CommandFunc {
	return func(ctx context.Context, inv *commands.Invocation) error {
		parsed, _, operands := split(inv, wc)
		stdin, ok := inv.Stdin.(interface{ RedirectPath() string })
		if parsed == nil || len(operands) > 0 || !ok || stdin.RedirectPath() == "" {
			return commands.RunCommand(ctx, wc, inv)
		}
		info, err := inv.FS.Stat(ctx, stdin.RedirectPath())
		if err != nil || !info.Mode().IsRegular() {
			return commands.RunCommand(ctx, wc, inv)
		}
		var line strings.Builder
		stdout := inv.Stdout
		inv.Stdout = &line
		err = commands.RunCommand(ctx, wc, inv)
		counts := strings.Fields(line.String())
		for i := 0; len(counts) > 1 && i < len(counts); i++ {
			counts[i] = fmt.Sprintf("%*s", len(strconv.FormatInt(info.Size(), 10)), counts[i])
		}
		fmt.Fprintln(stdout, strings.Join(counts, " "))
		return err
	}
}
