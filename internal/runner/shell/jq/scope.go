package jq

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"
)

// maxCalls bounds the calls in progress. Each takes some of the stack, whose overflow would end the whole shell.
const maxCalls = 100_000

// A scope is what the compiler knows of one name, and through outer, of all that are visible. A name is "$x" for a
// variable, "f/2" for a function of two arguments, and "*$x" for a label.
type scope struct {
	outer *scope
	name  string
	// depth is how many frames a filter that is compiled here runs in. A definition adds none.
	depth      int
	definition *definition
}

// A frame holds a variable, a label or a closure while the program runs.
type frame struct {
	outer *frame
	value any
}

// A closure is an argument of a function.
type closure struct {
	run filter
	env *frame
}

// A definition is a function written in jq, or a variable that is known before the program runs.
type definition struct {
	body  filter // runs in the frames around the definition, and one for each argument
	depth int    // of the frames around the definition
}

func signature(name string, arity int) string { return name + "/" + strconv.Itoa(arity) }

func (s *scope) declare(name string) *scope { return &scope{outer: s, name: name, depth: s.depth + 1} }

func (s *scope) define(name string, d *definition) *scope {
	return &scope{outer: s, name: name, depth: s.depth, definition: d}
}

func (s *scope) defineConstant(name string, value any) *scope {
	return s.define(name, &definition{body: constant(value), depth: s.depth})
}

func (s *scope) find(name string) *scope {
	for s != nil && s.name != name {
		s = s.outer
	}
	return s
}

func (f *frame) up(steps int) *frame {
	for range steps {
		f = f.outer
	}
	return f
}

func (c *compiler) definitions(defs []*gojq.FuncDef, s *scope) *scope {
	for _, def := range defs {
		d := &definition{depth: s.depth}
		s = s.define(signature(def.Name, len(def.Args)), d)
		inner := s
		for _, param := range def.Args {
			inner = inner.declare(signature(strings.TrimPrefix(param, "$"), 0))
		}
		d.body = c.body(def.Args, def.Body, inner)
	}
	return s
}

// body compiles a function's body, in which each $parameter takes each value of its argument in turn.
func (c *compiler) body(params []string, q *gojq.Query, s *scope) filter {
	if len(params) == 0 {
		return c.query(q, s)
	}
	name, isValue := strings.CutPrefix(params[0], "$")
	if !isValue {
		return c.body(params[1:], q, s)
	}
	arg := c.call(&gojq.Func{Name: name}, s)
	rest := c.body(params[1:], q, s.declare(params[0]))
	return func(env *frame, in item, emit sink) error {
		return arg.values(env, in.value, func(v any) error { return rest(&frame{env, v}, in, emit) })
	}
}

// call compiles the use of a function or a variable.
func (c *compiler) call(f *gojq.Func, s *scope) filter {
	args := c.queries(f.Args, s)
	name := f.Name
	if !strings.HasPrefix(name, "$") {
		name = signature(name, len(args))
	}
	found := s.find(name)
	switch {
	case found == nil:
		return c.builtin(name, args)
	case found.definition != nil:
		return c.invoke(found.definition, s.depth-found.definition.depth, args)
	}
	steps := s.depth - found.depth
	return func(env *frame, in item, emit sink) error {
		value := env.up(steps).value
		if arg, ok := value.(closure); ok {
			return arg.run(arg.env, in, emit)
		}
		return emit(in.becomes(value))
	}
}

func (c *compiler) invoke(d *definition, steps int, args []filter) filter {
	return func(env *frame, in item, emit sink) error {
		if c.calls >= maxCalls {
			return fmt.Errorf("more than %d calls are in progress; write a loop with reduce, until or while", maxCalls)
		}
		inner := env.up(steps)
		for _, arg := range args {
			inner = &frame{inner, closure{arg, env}}
		}
		c.calls++
		defer func() { c.calls-- }()
		if err := c.p.Ctx.Err(); err != nil {
			return err
		}
		return d.body(inner, in, emit)
	}
}

func (c *compiler) label(l *gojq.Label, s *scope) filter {
	body := c.query(l.Body, s.declare("*"+l.Ident))
	return func(env *frame, in item, emit sink) error {
		return labeled(func(out error) error { return body(&frame{env, out}, in, emit) })
	}
}

func (c *compiler) breakTo(name string, s *scope) filter {
	found := s.find("*" + name)
	if found == nil {
		return c.reject(errors.New("label " + name + " is not defined"))
	}
	return func(env *frame, _ item, _ sink) error { return env.up(s.depth - found.depth).value.(error) }
}
