// Package basics has the small tools of the shell backend that gbash lacks, or gets wrong.
//
//	programs.go  nohup, nice, stdbuf, sync and iconv
//	hex.go       xxd and hexdump
//	file.go      file
package basics

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// Programs returns the package's tools, by name.
func Programs() map[string]program.Main {
	return map[string]program.Main{
		"nohup": wrapper(""), "nice": wrapper("n"), "stdbuf": wrapper("ioe"),
		// All that a run has written is on disk when it ends, and nothing hangs up on a job.
		"sync": nothing, "disown": nothing,
		"iconv": iconv, "xxd": xxd, "hexdump": hexdump, "file": file,
	}
}

func nothing(*program.Process) int { return 0 }

// wrapper is a tool that runs another under a setting that means nothing here. Each letter is an option with a value.
func wrapper(letters string) program.Main {
	return func(p *program.Process) int {
		flags := p.Flags()
		flags.SetInterspersed(false)
		for letter := range strings.SplitSeq(letters, "") {
			flags.StringP(letter, letter, "", "has no effect")
		}
		if exit, done := p.Parse(flags, p.Args, 125); done {
			return exit
		}
		if flags.NArg() == 0 {
			return p.Fail(125, "missing operand")
		}
		exit, err := p.Start(program.Child{Args: flags.Args(), Stdin: p.Stdin})
		if err != nil {
			return p.Fail(127, "failed to run command '%s': %v", flags.Arg(0), err)
		}
		return exit
	}
}

func iconv(p *program.Process) int {
	flags := p.Flags()
	fromName := flags.StringP("from-code", "f", "UTF-8", "the encoding of the input")
	toName := flags.StringP("to-code", "t", "UTF-8", "the encoding of the output")
	output := flags.StringP("output", "o", "", "write to this file")
	if exit, done := p.Parse(flags, p.Args, 1); done {
		return exit
	}
	from, fromErr := encodingOf(*fromName)
	to, toErr := encodingOf(*toName)
	if err := errors.Join(fromErr, toErr); err != nil {
		return p.Fail(1, "%v", err)
	}
	names := flags.Args()
	if len(names) == 0 {
		names = []string{"-"}
	}
	var all []byte
	for _, name := range names {
		data, err := p.ReadInput(name)
		if err != nil {
			return p.Fail(1, "cannot open input file `%s': %v", name, err)
		}
		text, err := from.NewDecoder().Bytes(data)
		// A decoder puts U+FFFD for what is not in its encoding.
		replacement, _ := from.NewEncoder().String(string(utf8.RuneError))
		if err != nil || from == unicode.UTF8 && !utf8.Valid(data) || bytes.ContainsRune(text, utf8.RuneError) && replacement == "" {
			return p.Fail(1, "%s is not in the encoding %s", name, *fromName)
		}
		all = append(all, text...)
	}
	all, err := to.NewEncoder().Bytes(all)
	if err != nil {
		return p.Fail(1, "the input has a character that %s lacks", *toName)
	}
	if *output == "" {
		_, _ = p.Stdout.Write(all) // the shell reports it
	} else if err := p.WriteFile(*output, all, 0o666); err != nil {
		return p.Fail(1, "cannot write %s: %v", *output, err)
	}
	return 0
}

func encodingOf(name string) (encoding.Encoding, error) {
	switch name = strings.ToUpper(name); name {
	case "UTF8":
		name = "UTF-8"
	case "ASCII":
		name = "US-ASCII"
	case "CP1252":
		name = "WINDOWS-1252"
	case "UTF-16":
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), nil
	}
	if found, _ := ianaindex.IANA.Encoding(name); found != nil {
		return found, nil
	}
	return nil, program.Unsupported("the encoding %q", name)
}
