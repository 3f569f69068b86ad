package compare

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A byteComparer is one call of cmp.
type byteComparer struct {
	*program.Process
	silent, listAll, showBytes bool
	skip                       [2]int64
	limit                      int64
	// most is how many bytes there can be to compare, which sets the width of a list.
	most int64
}

func cmpMain(p *program.Process) int {
	c := &byteComparer{Process: p, limit: math.MaxInt64}
	flags := p.Flags()
	flags.BoolVarP(&c.silent, "silent", "s", false, "print nothing")
	flags.BoolVar(&c.silent, "quiet", false, "print nothing")
	flags.BoolVarP(&c.listAll, "verbose", "l", false, "list each byte that differs")
	flags.BoolVarP(&c.showBytes, "print-bytes", "b", false, "show the bytes that differ")
	flags.FuncP("bytes", "n", "compare at most `COUNT` bytes", func(text string) error { return parseSize(text, &c.limit) })
	flags.FuncP("ignore-initial", "i", "pass over `COUNT[:COUNT]` bytes first", func(text string) error {
		first, second, both := strings.Cut(text, ":")
		if !both {
			second = first
		}
		return c.setSkips(first, second)
	})
	if exit, done := p.Parse(flags, p.Args, trouble); done {
		return exit
	}
	operands := flags.Args()
	switch {
	case c.silent && c.listAll:
		return p.Fail(trouble, "options -l and -s are incompatible")
	case len(operands) == 0:
		return p.Fail(trouble, "missing operand: give two files to compare")
	case len(operands) > 4:
		return p.Fail(trouble, "extra operand '%s'", operands[4])
	case len(operands) == 1:
		operands = append(operands, "-")
	}
	if err := c.setSkips(operands[2:]...); err != nil {
		return p.Fail(trouble, "%v", err)
	}
	return c.run(operands[:2])
}

func (c *byteComparer) setSkips(texts ...string) error {
	for i, text := range texts {
		if err := parseSize(text, &c.skip[i]); err != nil {
			return err
		}
	}
	return nil
}

// parseSize reads a number as C writes it, with a unit such as K, KiB or kB.
func parseSize(text string, size *int64) error {
	digits, unit := text, int64(1)
	if i := strings.IndexAny(text, "kKMGT"); i > 0 {
		base := map[string]int64{"": 1024, "iB": 1024, "B": 1000}[text[i+1:]]
		for range strings.Index("KMGT", strings.ToUpper(text[i:i+1])) + 1 {
			unit *= base
		}
		digits = text[:i]
	}
	n, err := strconv.ParseInt(digits, 0, 64)
	if err != nil || n < 0 || unit == 0 || n > math.MaxInt64/unit {
		return fmt.Errorf("'%s' is not a number of bytes", text)
	}
	*size = n * unit
	return nil
}

func (c *byteComparer) run(names []string) int {
	c.most = c.limit
	var inputs []*input
	for i, name := range names {
		in, err := c.Input(name)
		if err != nil && c.silent {
			return trouble
		} else if err != nil {
			return c.Fail(trouble, "%s: %v", name, err)
		}
		defer in.Close()
		if err := c.passOver(in, c.skip[i]); err != nil {
			return c.Fail(trouble, "%s: %v", name, err)
		}
		inputs = append(inputs, newInput(name, io.LimitReader(in, c.limit)))
	}
	if names[0] == names[1] && c.skip[0] == c.skip[1] {
		return same
	}
	return c.compare(inputs[0], inputs[1])
}

func (c *byteComparer) passOver(in io.Reader, count int64) error {
	if file, ok := in.(program.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			c.most = min(c.most, max(info.Size()-count, 0))
		}
	}
	if seeker, ok := in.(io.Seeker); ok && count > 0 {
		if _, err := seeker.Seek(count, io.SeekStart); err == nil {
			return nil
		}
	}
	_, err := io.Copy(io.Discard, io.LimitReader(in, count))
	return err
}

func (c *byteComparer) compare(a, b *input) (status int) {
	var passed, lines int64
	var last byte
	shorter, err := inStep(a, b, func(x, y []byte) bool {
		for i := 0; i < len(x); i++ {
			if i == 0 && slices.Equal(x, y) {
				break
			} else if x[i] == y[i] {
				continue
			}
			if status = differ; !c.listAll {
				c.sayFirst(a.name, b.name, passed+int64(i)+1, lines+int64(bytes.Count(x[:i], []byte("\n")))+1, x[i], y[i])
				return false
			} else if c.list(passed+int64(i)+1, x[i], y[i]) != nil {
				return false
			}
		}
		passed, lines, last = passed+int64(len(x)), lines+int64(bytes.Count(x, []byte("\n"))), x[len(x)-1]
		return true
	})
	switch {
	case err != nil:
		return c.Fail(trouble, "%v", err)
	case shorter == nil:
		return status
	case c.silent:
		return differ
	case passed == 0:
		return c.Fail(differ, "EOF on %s which is empty", shorter.name)
	case c.listAll:
		return c.Fail(differ, "EOF on %s after byte %d", shorter.name, passed)
	case last == '\n':
		return c.Fail(differ, "EOF on %s after byte %d, line %d", shorter.name, passed, lines)
	}
	return c.Fail(differ, "EOF on %s after byte %d, in line %d", shorter.name, passed, lines+1)
}

func (c *byteComparer) sayFirst(nameA, nameB string, at, line int64, x, y byte) {
	if c.silent {
		return
	}
	fmt.Fprintf(c.Stdout, "%s %s differ: byte %d, line %d", nameA, nameB, at, line)
	if c.showBytes {
		fmt.Fprintf(c.Stdout, " is %3o %s %3o %s", x, visible(x), y, visible(y))
	}
	fmt.Fprintln(c.Stdout)
}

func (c *byteComparer) list(at int64, x, y byte) (err error) {
	width := len(strconv.FormatInt(c.most, 10))
	if c.showBytes {
		_, err = fmt.Fprintf(c.Stdout, "%*d %3o %-4s %3o %s\n", width, at, x, visible(x), y, visible(y))
	} else {
		_, err = fmt.Fprintf(c.Stdout, "%*d %3o %3o\n", width, at, x, y)
	}
	return err
}

// visible writes a byte as cat -v does.
func visible(b byte) string {
	switch {
	case b >= 0x80:
		return "M-" + visible(b-0x80)
	case b < ' ' || b == 0x7f:
		return "^" + string(b^0x40)
	}
	return string(b)
}
