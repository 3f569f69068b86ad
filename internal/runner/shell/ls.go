package shell

import (
	"context"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ewhauser/gbash/commands"
)

// mendLs sorts the folders that are named, which gbash lists as they come, and rounds the sizes of -lh up.
func mendLs(ls commands.Command) commands.CommandFunc {
	return func(ctx context.Context, inv *commands.Invocation) error {
		parsed, options, operands := split(inv, ls)
		if parsed == nil {
			return commands.RunCommand(ctx, ls, inv)
		}
		if len(operands) > 1 && !parsed.Has("directory") {
			sortAsListed(ctx, *inv, ls, options, operands)
		}
		otherColumns := []string{"inode", "allocation-size", "long-no-group", "long-no-owner", "no-group", "author", "si", "block-size", "dired", "zero"}
		if !parsed.Has("long") || !parsed.Has("human-readable") || slices.ContainsFunc(otherColumns, parsed.Has) {
			inv.Args = slices.Concat(options, []string{"--"}, operands)
			return commands.RunCommand(ctx, ls, inv)
		}
		var listing strings.Builder
		exact := *inv
		options = slices.DeleteFunc(options, func(option string) bool { return option == "--human-readable" })
		exact.Args, exact.Stdout = slices.Concat(options, []string{"--"}, operands), &listing
		err := commands.RunCommand(ctx, ls, &exact)
		for folder := range strings.SplitAfterSeq(listing.String(), "\n\n") {
			fmt.Fprint(inv.Stdout, withHumanSizes(folder))
		}
		return err
	}
}

// sortAsListed puts operands in the order that ls -d gives them.
func sortAsListed(ctx context.Context, inv commands.Invocation, ls commands.Command, options, operands []string) {
	var listing strings.Builder
	inv.Stdout, inv.Stderr, inv.Args = &listing, io.Discard, []string{"-d", "--zero", "--literal"}
	for _, option := range options {
		if orderOption.MatchString(option) {
			inv.Args = append(inv.Args, option)
		}
	}
	inv.Args = slices.Concat(inv.Args, []string{"--"}, operands)
	_ = commands.RunCommand(ctx, ls, &inv) // the real call reports what fails
	places := map[string]int{}
	for i, name := range strings.Split(listing.String(), "\x00") {
		places[name] = i + 1
	}
	slices.SortStableFunc(operands, func(a, b string) int { return places[a] - places[b] })
}

var (
	orderOption = regexp.MustCompile(`^(-[StvXUf]|--reverse|--sort=.*|--time=.*)$`)
	// sizeColumn has what comes before a long line's size, and the size.
	sizeColumn = regexp.MustCompile(`(?m)^([-bcdlps][-rwxsStT]{9} +\d+ \S+ +\S+ ) *(\d+) `)
	totalLine  = regexp.MustCompile(`(?m)^total \d+$`)
)

// withHumanSizes rewrites the long listing of one folder as -h has it.
func withHumanSizes(listing string) string {
	human := func(digits string, unit float64) string {
		n, _ := strconv.ParseFloat(digits, 64) // the patterns take only digits
		return humanSize(n * unit)
	}
	lead, width := 0, 0
	for _, m := range sizeColumn.FindAllStringSubmatch(listing, -1) {
		lead, width = max(lead, len(m[1])), max(width, len(human(m[2], 1)))
	}
	listing = sizeColumn.ReplaceAllStringFunc(listing, func(start string) string {
		m := sizeColumn.FindStringSubmatch(start)
		return fmt.Sprintf("%-*s%*s ", lead, m[1], width, human(m[2], 1))
	})
	return totalLine.ReplaceAllStringFunc(listing, func(line string) string { return "total " + human(line[len("total "):], 1024) })
}

func humanSize(n float64) string {
	units := []string{"", "K", "M", "G", "T", "P", "E"}
	for math.Ceil(n) >= 1024 {
		n, units = n/1024, units[1:]
	}
	if tenths := math.Ceil(n * 10); units[0] != "" && tenths < 100 {
		return fmt.Sprintf("%.1f%s", tenths/10, units[0])
	}
	return fmt.Sprintf("%.0f%s", math.Ceil(n), units[0])
}
