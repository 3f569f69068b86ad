package jq

import (
	"cmp"

	"github.com/itchyny/gojq"

	"github.com/durafs/durafs/internal/runner/shell/program"
)

// A compiler turns gojq's syntax tree into filters, which go on to use it as the state of their run.
type compiler struct {
	p         *program.Process
	inputs    *inputs
	libraries []string // the folders that hold modules
	functions map[string]function
	controls  map[string]control
	err       error // the first fault in the program
	calls     int   // in progress
}

// reject notes a fault in the program, which then is not run.
func (c *compiler) reject(err error) filter {
	c.err = cmp.Or(c.err, err)
	return identity
}

func (c *compiler) queries(qs []*gojq.Query, s *scope) []filter {
	filters := make([]filter, len(qs))
	for i, q := range qs {
		filters[i] = c.query(q, s)
	}
	return filters
}

// query compiles an expression. One that is left out is the identity.
func (c *compiler) query(q *gojq.Query, s *scope) filter {
	if q == nil {
		return identity
	}
	s = c.definitions(q.FuncDefs, s)
	switch {
	case q.Term != nil:
		return c.suffixed(q.Term, s)
	case q.Left == nil:
		return identity
	case len(q.Patterns) > 0:
		return c.binding(q, s)
	}
	left, right := c.query(q.Left, s), c.query(q.Right, s)
	switch q.Op {
	case gojq.OpPipe:
		return pipe(left, right)
	case gojq.OpComma:
		return comma(left, right)
	case gojq.OpAlt:
		return alternative(left, right)
	case gojq.OpAnd:
		return choose(left, choose(right, constant(true), constant(false)), constant(false))
	case gojq.OpOr:
		return choose(left, constant(true), choose(right, constant(true), constant(false)))
	case gojq.OpModify:
		return modify(left, right)
	case gojq.OpAssign, gojq.OpUpdateAdd, gojq.OpUpdateSub, gojq.OpUpdateMul, gojq.OpUpdateDiv, gojq.OpUpdateMod, gojq.OpUpdateAlt:
		return assign(left, operatorOf(q.Op), right)
	}
	apply := operatorOf(q.Op)
	return function(func(_ any, args []any) (any, error) { return apply(args[0], args[1]) }).over(left, right)
}

func comma(left, right filter) filter {
	return func(env *frame, in item, emit sink) error {
		if err := left(env, in, emit); err != nil {
			return err
		}
		return right(env, in, emit)
	}
}

func alternative(left, right filter) filter {
	return func(env *frame, in item, emit sink) error {
		found := false
		err := left(env, in, func(out item) error {
			if !truthy(out.value) {
				return nil
			}
			found = true
			return emit(out)
		})
		if found || err != nil {
			return err
		}
		return right(env, in, emit)
	}
}

func choose(condition, then, otherwise filter) filter {
	return func(env *frame, in item, emit sink) error {
		return condition(env, item{value: in.value}, func(answer item) error {
			if truthy(answer.value) {
				return then(env, in, emit)
			}
			return otherwise(env, in, emit)
		})
	}
}

// try runs the handler, if there is one, on the body's failure.
func try(body, handler filter) filter {
	return func(env *frame, in item, emit sink) error {
		caught, err := body.attempt(env, in, emit)
		if caught == nil || handler == nil {
			return err
		}
		return handler(env, in.becomes(caught.value), emit)
	}
}

// assign is = and the operators like +=, whose right side is computed from the whole input.
func assign(target filter, apply operator, source filter) filter {
	return func(env *frame, in item, emit sink) error {
		return source.values(env, in.value, func(operand any) error {
			change := unary(func(old any) (any, error) { return apply(old, operand) })
			return modify(target, change.over())(env, in, emit)
		})
	}
}

// modify is |=. Each target takes the first result of change, or is deleted if there is none.
func modify(target, change filter) filter {
	return func(env *frame, in item, emit sink) error {
		e := newEditor(in.value)
		var unwanted [][]any
		err := target.paths(env, in.value, func(path []any) error {
			old, err := e.seek(path)
			if err != nil {
				return err
			}
			return labeled(func(done error) error {
				err := change.values(env, old, func(v any) error { e.replace(v); return done })
				if err == nil {
					unwanted = append(unwanted, path)
				}
				return err
			})
		})
		if err != nil {
			return err
		}
		result, err := e.seek(nil)
		if err == nil {
			result, err = deletePaths(result, unwanted)
		}
		if err != nil {
			return err
		}
		return emit(in.becomes(result))
	}
}
