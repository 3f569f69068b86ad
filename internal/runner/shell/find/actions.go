package find

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// maxCommand is how many bytes of arguments GNU's find and xargs give to one command.
const maxCommand = 128 << 10

func commandSize(args []string) (size int) {
	for _, arg := range args {
		size += len(arg) + 1
	}
	return size
}

func prune(e *entry) bool {
	e.pruned = true
	return true
}

func (f *finder) stop(*entry) bool {
	f.quit = true
	return true
}

func (r *parser) deleting() test {
	r.acts, r.deletes = true, true
	return func(e *entry) bool {
		cause := r.remove(e)
		if cause != "" {
			r.fail("cannot delete ‘%s’: %s", e.path, cause)
		}
		return cause == ""
	}
}

// remove returns why it could not. As rmdir does, it refuses a folder that is named by a dot or through a symlink.
func (f *finder) remove(e *entry) (cause string) {
	own := e.own
	if trimmed := strings.TrimRight(e.path, "/"); trimmed != e.path {
		if info, err := f.p.Files.Lstat(trimmed); err == nil {
			own = info
		}
	}
	switch base := path.Base(e.path); {
	case e.path == ".":
		return ""
	case base == "." || base == "..":
		return "Invalid argument"
	case e.info.IsDir() && !own.IsDir():
		return "Not a directory"
	}
	if err := f.p.Files.Remove(e.path); err != nil {
		return err.Error()
	}
	return ""
}

// A batch gathers the paths for -exec {} +.
type batch struct {
	command, paths []string
	size           int
	dir            string
}

// exec is -exec and -execdir.
func (r *parser) exec(name string) (test, error) {
	command, many, err := r.command(name)
	if err != nil {
		return nil, err
	}
	r.acts = true
	b := &batch{command: command}
	r.batches = append(r.batches, b)
	return func(e *entry) bool {
		e.children = nil // the command may change them
		dir, file := "", e.path
		if name == "-execdir" {
			if dir, file = split(e.path); !path.IsAbs(file) {
				file = "./" + file
			}
		}
		if many {
			r.add(b, dir, file)
			return true
		}
		return r.succeeds(dir, substitute(command, "{}", file))
	}, nil
}

// command reads up to a ";", or up to "{} +", which takes many paths at once.
func (r *parser) command(name string) (command []string, many bool, err error) {
	for i, arg := range r.args {
		many = arg == "+" && i > 0 && strings.Contains(r.args[i-1], "{}")
		if arg != ";" && !many {
			continue
		}
		command, r.args = r.args[:i], r.args[i+1:]
		if many {
			if slices.IndexFunc(command, func(arg string) bool { return strings.Contains(arg, "{}") }) < i-1 || command[i-1] != "{}" {
				return nil, false, fmt.Errorf("with %s ... +, {} must stand once, by itself, before the +", name)
			}
			return command[:i-1], true, nil
		}
		if i > 0 {
			return command, false, nil
		}
		break
	}
	return nil, false, fmt.Errorf("missing argument to `%s'", name)
}

func substitute(args []string, placeholder, value string) []string {
	args = slices.Clone(args)
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], placeholder, value)
	}
	return args
}

func (f *finder) add(b *batch, dir, file string) {
	if dir != b.dir || commandSize(b.command)+b.size+len(file) >= maxCommand {
		f.flush(b)
	}
	b.dir, b.paths, b.size = dir, append(b.paths, file), b.size+len(file)+1
}

func (f *finder) flush(b *batch) {
	if len(b.paths) > 0 && !f.succeeds(b.dir, slices.Concat(b.command, b.paths)) {
		f.exit = 1
	}
	b.paths, b.size = nil, 0
}

func (f *finder) succeeds(dir string, args []string) bool {
	var err error
	if dir != "" { // Start would take a ".." off it as text
		dir, err = f.p.Files.Realpath(dir)
	}
	if err != nil {
		f.fail("cannot enter the folder of ‘%s’: %v", args[len(args)-1], err)
		return false
	}
	exit, err := f.p.Start(program.Child{Args: args, Dir: dir, Stdin: f.p.Stdin})
	if err != nil {
		f.p.Warn("‘%s’: %s", args[0], startFailure(err))
	}
	return err == nil && exit == 0
}

func startFailure(err error) string {
	if errors.Is(err, program.ErrNotFound) {
		return "No such file or directory"
	}
	return err.Error()
}
