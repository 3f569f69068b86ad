package basics

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// rows calls each for every row of a file from an offset, up to a length, which is all for -1.
func rows(p *program.Process, name string, offset, length int64, width int, each func(at int64, row []byte) error) error {
	file, err := p.Input(cmp.Or(name, "-"))
	if err != nil {
		return err
	}
	defer file.Close()
	var in io.Reader = bufio.NewReader(file)
	if _, err := io.CopyN(io.Discard, in, offset); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if length >= 0 {
		in = io.LimitReader(in, length)
	}
	for row := make([]byte, width); ; offset += int64(width) {
		n, err := io.ReadFull(in, row)
		if n > 0 {
			err = cmp.Or(each(offset, row[:n]), err)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func printable(row []byte) []byte {
	text := slices.Clone(row)
	for i, b := range text {
		if b < ' ' || b > '~' {
			text[i] = '.'
		}
	}
	return text
}

func groups(row []byte, size int) string {
	var parts []string
	for group := range slices.Chunk(row, size) {
		parts = append(parts, hex.EncodeToString(group))
	}
	return strings.Join(parts, " ")
}

func xxd(p *program.Process) int {
	flags := p.Flags()
	plain := flags.BoolP("plain", "p", false, "only the digits")
	revert := flags.BoolP("revert", "r", false, "turn a dump back into bytes")
	width := flags.IntP("cols", "c", 0, "bytes in a row")
	group := flags.IntP("groupsize", "g", 2, "bytes in a group")
	length := flags.Int64P("len", "l", -1, "stop after this many bytes")
	offset := flags.Int64P("seek", "s", 0, "start at this offset")
	if i := slices.Index(p.Args, "-ps"); i >= 0 {
		p.Args[i] = "-p"
	}
	if exit, done := p.Parse(flags, p.Args, 1); done {
		return exit
	}
	if flags.NArg() > 1 || *offset < 0 || *group < 0 || flags.Changed("cols") && (*width < 1 || *width > 1<<16) {
		return p.Fail(1, "%v", program.Unsupported("an output file, an offset from the end, or that width"))
	}
	var err error
	switch {
	case *revert:
		err = unhex(p, cmp.Or(flags.Arg(0), "-"), *plain)
	case *plain:
		err = rows(p, flags.Arg(0), *offset, *length, cmp.Or(*width, 30), func(_ int64, row []byte) error {
			_, err := fmt.Fprintf(p.Stdout, "%x\n", row)
			return err
		})
	default:
		width := cmp.Or(*width, 16)
		group := cmp.Or(*group, width)
		full := len(groups(make([]byte, width), group))
		err = rows(p, flags.Arg(0), *offset, *length, width, func(at int64, row []byte) error {
			_, err := fmt.Fprintf(p.Stdout, "%08x: %-*s  %s\n", at, full, groups(row, group), printable(row))
			return err
		})
	}
	if err != nil {
		return p.Fail(2, "%s: %v", flags.Arg(0), err)
	}
	return 0
}

func unhex(p *program.Process, name string, plain bool) error {
	dump, err := p.ReadInput(name)
	if err != nil {
		return err
	}
	var digits []byte
	for line := range strings.Lines(string(dump)) {
		if !plain {
			offset, rest, _ := strings.Cut(line, ":")
			if at, err := strconv.ParseInt(offset, 16, 64); err != nil || at != int64(len(digits)/2) {
				return program.Unsupported("a dump whose rows do not follow one another from 0")
			}
			line, _, _ = strings.Cut(rest, "  ")
		}
		digits = append(digits, strings.Join(strings.Fields(line), "")...)
	}
	data, err := hex.AppendDecode(nil, digits)
	if err == nil {
		_, err = p.Stdout.Write(data)
	}
	return err
}

func hexdump(p *program.Process) int {
	flags := p.Flags()
	canonical := flags.BoolP("canonical", "C", false, "digits beside text")
	all := flags.BoolP("no-squeezing", "v", false, "show repeated rows too")
	length := flags.Int64P("length", "n", -1, "stop after this many bytes")
	offset := flags.Int64P("skip", "s", 0, "start at this offset")
	if exit, done := p.Parse(flags, p.Args, 1); done {
		return exit
	}
	if !*canonical || flags.NArg() > 1 {
		return p.Fail(1, "%v", program.Unsupported("any form but -C with one file"))
	}
	var last []byte
	var end int64
	repeating := false
	err := rows(p, flags.Arg(0), *offset, *length, 16, func(at int64, row []byte) (err error) {
		repeats := !*all && bytes.Equal(row, last)
		if half := min(len(row), 8); !repeats {
			_, err = fmt.Fprintf(p.Stdout, "%08x  %-23s  %-23s  |%s|\n", at, groups(row[:half], 1), groups(row[half:], 1), printable(row))
		} else if !repeating {
			_, err = fmt.Fprintln(p.Stdout, "*")
		}
		last, end, repeating = append(last[:0], row...), at+int64(len(row)), repeats
		return err
	})
	if err != nil {
		return p.Fail(1, "%s: %v", flags.Arg(0), err)
	}
	if end > 0 {
		fmt.Fprintf(p.Stdout, "%08x\n", end)
	}
	return 0
}
