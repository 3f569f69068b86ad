package jq

import (
	"slices"
	"strings"

	"github.com/itchyny/gojq"
)

// suffixed compiles a term with what follows it, such as .a[0]?.
func (c *compiler) suffixed(t *gojq.Term, s *scope) filter {
	f, suffixes := filter(identity), t.SuffixList
	if t.Type == gojq.TermTypeIndex {
		suffixes = slices.Concat([]*gojq.Suffix{{Index: t.Index}}, suffixes)
	} else {
		f = c.term(t, s)
	}
	for i, suffix := range suffixes {
		optional := i+1 < len(suffixes) && suffixes[i+1].Optional // this forgives the one step before it
		switch {
		case suffix.Index != nil:
			f = indexing(f, c.key(suffix.Index, s), optional)
		case suffix.Iter && optional:
			f = pipe(f, members)
		case suffix.Iter:
			f = pipe(f, iterate)
		case i == 0 || suffixes[i-1].Optional:
			f = try(f, nil)
		}
	}
	return f
}

func (c *compiler) key(x *gojq.Index, s *scope) filter {
	switch {
	case x.Str != nil:
		return c.text(x.Str, "@text", s)
	case x.Name != "":
		return constant(x.Name)
	case !x.IsSlice:
		return c.query(x.Start, s)
	}
	bound := func(q *gojq.Query) filter {
		if q == nil {
			return constant(nil)
		}
		return c.query(q, s)
	}
	return construct([]filter{constant("start"), bound(x.Start), constant("end"), bound(x.End)})
}

func indexing(target, key filter, optional bool) filter {
	return func(env *frame, in item, emit sink) error {
		return key(env, item{value: in.value}, func(key item) error {
			return target(env, in, func(container item) error {
				member, err := container.index(key.value)
				switch {
				case err == nil:
					return emit(member)
				case optional:
					return container.checkPath()
				}
				return err
			})
		})
	}
}

// iterate is .[].
func iterate(_ *frame, in item, emit sink) error {
	if err := in.checkPath(); err != nil {
		return err
	}
	return each(in.value, func(key, value any) error { return emit(in.member(key, value)) })
}

// members is .[]?.
func members(env *frame, in item, emit sink) error {
	if kindOf(in.value) < arrayKind {
		return nil
	}
	return iterate(env, in, emit)
}

// descend is the operator "..".
func descend(env *frame, in item, emit sink) error {
	if err := emit(in); err != nil {
		return err
	}
	return members(env, in, func(member item) error { return descend(env, member, emit) })
}

func (c *compiler) term(t *gojq.Term, s *scope) filter {
	switch t.Type {
	case gojq.TermTypeRecurse:
		return descend
	case gojq.TermTypeNull:
		return constant(nil)
	case gojq.TermTypeTrue, gojq.TermTypeFalse:
		return constant(t.Type == gojq.TermTypeTrue)
	case gojq.TermTypeNumber:
		number, _ := parseNumber(t.Number) // the parser has checked it
		return constant(number)
	case gojq.TermTypeString:
		return c.text(t.Str, "@text", s)
	case gojq.TermTypeFormat:
		if t.Str != nil {
			return c.text(t.Str, t.Format, s)
		}
		return c.builtin(t.Format, nil)
	case gojq.TermTypeArray:
		if t.Array.Query == nil {
			return constant([]any{})
		}
		return collect(c.query(t.Array.Query, s))
	case gojq.TermTypeObject:
		return c.object(t.Object, s)
	case gojq.TermTypeUnary:
		if t.Unary.Op == gojq.OpAdd {
			return c.suffixed(t.Unary.Term, s)
		}
		return pipe(c.suffixed(t.Unary.Term, s), unary(negate).over())
	case gojq.TermTypeFunc:
		return c.call(t.Func, s)
	case gojq.TermTypeIf:
		return c.conditional(t.If, s)
	case gojq.TermTypeTry:
		if t.Try.Catch == nil {
			return try(c.query(t.Try.Body, s), nil)
		}
		return try(c.query(t.Try.Body, s), c.query(t.Try.Catch, s))
	case gojq.TermTypeReduce:
		return c.reduce(t.Reduce, s)
	case gojq.TermTypeForeach:
		return c.foreach(t.Foreach, s)
	case gojq.TermTypeLabel:
		return c.label(t.Label, s)
	case gojq.TermTypeBreak:
		return c.breakTo(t.Break, s)
	}
	return c.query(t.Query, s) // parentheses, or else "."
}

func (c *compiler) conditional(t *gojq.If, s *scope) filter {
	otherwise := c.query(t.Else, s)
	for _, elif := range slices.Backward(t.Elif) {
		otherwise = choose(c.query(elif.Cond, s), c.query(elif.Then, s), otherwise)
	}
	return choose(c.query(t.Cond, s), c.query(t.Then, s), otherwise)
}

// text compiles a string, in which format writes each \(…).
func (c *compiler) text(str *gojq.String, format string, s *scope) filter {
	if str.Queries == nil {
		return constant(validText(str.Str))
	}
	parts := c.queries(str.Queries, s)
	for i, q := range str.Queries {
		if q.Term.Type != gojq.TermTypeString {
			parts[i] = pipe(parts[i], c.builtin(format, nil))
		}
	}
	return function(func(_ any, parts []any) (any, error) { return join(parts, "") }).over(parts...)
}

func collect(f filter) filter {
	return func(env *frame, in item, emit sink) error {
		array := []any{}
		err := f(env, item{value: in.value}, func(out item) error { array = append(array, out.value); return nil })
		if err != nil {
			return err
		}
		return emit(in.becomes(array))
	}
}

func (c *compiler) object(o *gojq.Object, s *scope) filter {
	var pairs []filter
	for _, pair := range o.KeyVals {
		key := c.memberKey(pair.Key, pair.KeyString, pair.KeyQuery, s)
		switch name, isVariable := strings.CutPrefix(pair.Key, "$"); {
		case pair.Val != nil:
			pairs = append(pairs, key, c.query(pair.Val, s))
		case isVariable:
			pairs = append(pairs, constant(name), key)
		default:
			pairs = append(pairs, key, indexing(identity, key, false))
		}
	}
	return construct(pairs)
}

// memberKey compiles a key of an object or a pattern, which has one of three forms.
func (c *compiler) memberKey(name string, str *gojq.String, q *gojq.Query, s *scope) filter {
	switch {
	case str != nil:
		return c.text(str, "@text", s)
	case q != nil:
		return c.query(q, s)
	case strings.HasPrefix(name, "$"):
		return c.call(&gojq.Func{Name: name}, s)
	}
	return constant(name)
}

// construct makes objects of keys and values in turn. The last changes fastest, so they are given backward.
func construct(pairs []filter) filter {
	slices.Reverse(pairs)
	return function(func(_ any, backward []any) (any, error) {
		o := newObject()
		for i := len(backward) - 1; i > 0; i -= 2 {
			key, ok := backward[i].(string)
			if !ok {
				return nil, failf("Cannot use %s as object key", describe(backward[i]))
			}
			o.put(key, backward[i-1])
		}
		return o, nil
	}).over(pairs...)
}
