package awk

import (
	"cmp"
	"errors"
	"strconv"
	"syscall"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// mainInput is the files that ARGV names, which the rules run on.
type mainInput struct {
	// reader is nil between files.
	reader *reader
	// index is that in ARGV of the last operand taken.
	index         int
	hadFile, done bool
	// With -i inplace, standard output goes to rewrite, which is the new content of the file of this name.
	rewrite *program.Rewrite
	name    string
}

func (in *interpreter) nextRecord() (text string, found bool) {
	for in.main.reader != nil || in.beginNextFile() {
		text, found, err := in.main.reader.read()
		if err != nil {
			in.fatal("error reading input file `%s': %v", in.main.name, err)
		}
		if found {
			in.nr.value, in.fnr.value = num(in.nr.number()+1), num(in.fnr.number()+1)
			return text, true
		}
		in.endFile()
	}
	return "", false
}

func (in *interpreter) beginNextFile() bool {
	m := &in.main
	for m.reader == nil && !m.done {
		in.checkKilled()
		if m.index++; m.index >= in.global("ARGC").integer() {
			if m.done = true; !m.hadFile {
				in.beginFile("-")
			}
			break
		}
		operand := in.globalArray("ARGV")[strconv.Itoa(m.index)]
		if operand == nil {
			continue
		}
		if text := in.text(operand.value); isAssignment(text) && !in.onlyFiles {
			in.assign(text)
		} else if text != "" {
			m.hadFile, in.global("ARGIND").value = true, count(m.index)
			in.beginFile(text)
		}
	}
	return m.reader != nil
}

func (in *interpreter) beginFile(name string) {
	// A file that is named twice is opened again before it is replaced, so that a second pass reads what the first did.
	reader, err := in.openReader(name)
	in.main.reader, in.at = reader, place{}
	in.commitRewrite()
	in.main.name = name
	in.global("FILENAME").value, in.fnr.value, in.global("ERRNO").value = str(name), num(0), str("")
	if err != nil {
		in.failed(err)
	} else if in.inPlace && in.global("inplace::enable").isTrue() {
		in.startRewrite()
	}
	switch {
	case in.runFileRules("BEGINFILE") == nextFile:
		in.endFile()
	case errors.Is(err, syscall.EISDIR):
		in.warn("command line argument `%s' is a directory: skipped", name)
	case err != nil:
		in.fatal("cannot open file `%s' for reading: %v", name, err)
	}
}

func (in *interpreter) endFile() {
	if in.main.reader != nil {
		in.main.reader.close()
		in.main.reader = nil
		in.runFileRules("ENDFILE")
	}
}

func (in *interpreter) runFileRules(section string) flow {
	result := in.runRules(sequence(in.rules[section]))
	if result == exiting {
		panic(exiting)
	}
	return result
}

func (in *interpreter) startRewrite() {
	name := in.main.name
	info, err := in.p.Files.Stat(name)
	if err != nil || !info.Mode().IsRegular() || isStdin(name) {
		in.warn("inplace::begin: disabling in-place editing for `%s', which is not a regular file", name)
		return
	}
	in.flush(in.stdout)
	if in.main.rewrite, err = in.p.Rewrite(name, info.Mode()); err != nil {
		in.fatal("cannot edit `%s': %v", name, err)
	}
	in.stdout = newOutput(name, in.main.rewrite)
}

// commitRewrite first waits for the commands that are being printed to, since what they print belongs in the file.
func (in *interpreter) commitRewrite() {
	if in.main.rewrite == nil {
		return
	}
	for name, out := range in.outputs {
		if out.wait != nil {
			in.close(name)
		}
	}
	in.flush(in.stdout)
	backup := cmp.Or(in.text(in.global("inplace::suffix").value), in.text(in.global("INPLACE_SUFFIX").value))
	if backup != "" {
		backup = in.main.name + backup
	}
	rewrite := in.main.rewrite
	in.main.rewrite, in.stdout = nil, in.ownStdout
	if err := rewrite.Commit(backup); err != nil {
		in.fatal("cannot replace `%s': %v", in.main.name, err)
	}
}

// abandonInput leaves a file that is still being edited as it was.
func (in *interpreter) abandonInput() {
	if in.main.reader != nil {
		in.main.reader.close()
	}
	if in.main.rewrite != nil {
		in.main.rewrite.Discard()
		in.stdout = in.ownStdout
	}
}
