package jq

import (
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

//go:embed prelude.jq
var prelude string

const maxImportDepth = 32

// compile makes a filter of the program that the options hold.
func compile(p *program.Process, o *options, in *inputs) (filter, error) {
	c := &compiler{p: p, inputs: in, libraries: o.libraries}
	c.functions, c.controls = c.allFunctions(), c.allControls()
	environment := newObject()
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		environment.put(validText(name), validText(p.Env[name]))
	}
	base := c.definitions(c.parse(prelude).FuncDefs, new(scope).defineConstant("$ENV", environment))
	base = base.defineConstant("builtins/0", c.builtinNames(base))
	base = base.defineConstant("$ARGS", objectOf("positional", o.positional, "named", o.named))
	for name, value := range o.named.all() {
		base = base.defineConstant("$"+name, value)
	}
	main := c.parse(o.program)
	run := c.query(main, c.imports(main, ".", base, 0))
	return run, c.err
}

func (c *compiler) parse(source string) *gojq.Query {
	q, err := gojq.Parse(strings.TrimPrefix(source, byteOrderMark))
	if fault := (*gojq.ParseError)(nil); errors.As(err, &fault) {
		err = fmt.Errorf("syntax error, %w, at line %d", err, 1+strings.Count(source[:min(fault.Offset, len(source))], "\n"))
	}
	if err != nil {
		c.reject(err)
		return &gojq.Query{}
	}
	return q
}

func (c *compiler) builtinNames(s *scope) []any {
	names := slices.AppendSeq(slices.Collect(maps.Keys(c.functions)), maps.Keys(c.controls))
	for ; s != nil; s = s.outer {
		names = append(names, s.name)
	}
	slices.Sort(names)
	return arrayOf(slices.DeleteFunc(names, func(name string) bool { return name < "A" || name[0] == '_' }))
}

// imports returns base with what a program or module in dir imports.
func (c *compiler) imports(q *gojq.Query, dir string, base *scope, depth int) *scope {
	s := base
	for _, imp := range q.Imports {
		name := imp.ImportPath + imp.IncludePath
		isData := strings.HasPrefix(imp.ImportAlias, "$")
		file, text, err := c.findModule(name, isData, c.searchPath(imp, dir))
		if depth > maxImportDepth {
			err = errors.New("modules import each other in a circle")
		}
		switch {
		case err != nil || c.err != nil:
		case isData:
			var values []any
			values, err = allJSON(text)
			s = s.defineConstant(imp.ImportAlias, values).defineConstant(imp.ImportAlias+"::"+imp.ImportAlias[1:], values)
		default:
			module := c.parse(text)
			imported := c.imports(module, path.Dir(file), base, depth+1)
			s = export(c.definitions(module.FuncDefs, imported), imported, imp.ImportAlias, s)
		}
		if err != nil {
			c.reject(fmt.Errorf("module %s: %w", name, err))
		}
	}
	return s
}

// export adds to a scope what is defined from after up to last, under an alias if there is one.
func export(last, after *scope, alias string, into *scope) *scope {
	if last == after {
		return into
	}
	return export(last.outer, after, alias, into).define(strings.TrimPrefix(alias+"::"+last.name, "::"), last.definition)
}

func (c *compiler) searchPath(imp *gojq.Import, dir string) []string {
	if search, ok := imp.Meta.ToValue()["search"].(string); ok {
		if !path.IsAbs(search) {
			search = path.Join(dir, search)
		}
		return append([]string{search}, c.libraries...)
	}
	return append([]string{"."}, c.libraries...)
}

func (c *compiler) findModule(name string, isData bool, folders []string) (file, text string, err error) {
	extension := ".jq"
	if isData {
		extension = ".json"
	}
	for _, folder := range folders {
		for _, stem := range []string{name, path.Join(name, path.Base(name))} {
			file = path.Join(folder, stem+extension)
			if data, err := c.p.ReadInput(file); !errors.Is(err, fs.ErrNotExist) {
				return file, string(data), err
			}
		}
	}
	return "", "", errors.New("not found; give its folder with -L")
}

// moduleMeta describes the module of a name: its own metadata, what it imports and what it defines.
func (c *compiler) moduleMeta(name any) (any, error) {
	_, text, err := c.findModule(toString(name), false, c.searchPath(&gojq.Import{}, "."))
	var module *gojq.Query
	if err == nil {
		module, err = gojq.Parse(text)
	}
	if err != nil {
		return nil, failf("module %s: %v", toString(name), err)
	}
	var deps, defs []any
	for _, imp := range module.Imports {
		dep := c.metadata(imp.Meta)
		if imp.ImportAlias != "" {
			dep = dep.with("as", strings.TrimPrefix(imp.ImportAlias, "$"))
		}
		deps = append(deps, dep.with("is_data", strings.HasPrefix(imp.ImportAlias, "$")).with("relpath", imp.ImportPath+imp.IncludePath))
	}
	for _, def := range module.FuncDefs {
		defs = append(defs, signature(def.Name, len(def.Args)))
	}
	return c.metadata(module.Meta).with("deps", deps).with("defs", defs), nil
}

func (c *compiler) metadata(meta *gojq.ConstObject) *object {
	o := newObject()
	if meta != nil {
		keep := func(v any) error { o, _ = v.(*object); return nil }
		_ = c.query(c.parse(meta.String()), new(scope)).values(nil, nil, keep) // a constant cannot fail
	}
	return o
}
