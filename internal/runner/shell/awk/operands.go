package awk

import (
	"slices"
	"strings"
)

func (p *parser) operand() expr {
	defer p.nest()()
	switch p.kind {
	case numberToken:
		return constant(num(parseConstant(p.advance())))
	case stringToken:
		return constant(str(p.advance()))
	case "/", "/=":
		return p.patternConstant()
	case "(":
		p.advance()
		return p.group()
	case "$":
		if p.advance(); isOneOf(p.kind, " - + ! ") {
			return p.in.field(p.unary())
		}
		return p.in.field(p.operand())
	case "++", "--":
		operator := p.advance()[0]
		return p.in.assignment(operator, p.assignable(), constant(num(1)))
	case "getline":
		p.advance()
		variable := p.optionalTarget()
		if p.accept("<") {
			return p.getline("<", variable, p.sum())
		}
		return p.getline("", variable, expr{})
	}
	if b, found := p.in.builtins[p.word]; found && (p.kind == callToken || p.kind == nameToken && !slices.Contains(p.params, p.word)) {
		return p.builtinCall(b)
	}
	if p.kind != callToken {
		return p.reference()
	}
	in, f := p.in, p.in.function(p.advance())
	p.expect("(")
	args := p.enclosed(")")
	return expr{eval: func() value { return in.call(f, args) }}
}

func (p *parser) assignable() expr {
	operand := p.operand()
	if operand.target == nil {
		p.fail("syntax error: only a variable, an element or a field can be changed")
	}
	return operand
}

func (p *parser) patternConstant() expr {
	in, pattern := p.in, strings.ReplaceAll(p.quoted('/'), "\\\n", "")
	if _, err := in.compile(pattern); err != nil {
		p.fail("error: %v: /%s/", err, pattern)
	}
	p.advance()
	return expr{isPattern: true, pattern: pattern, eval: func() value {
		return truth(in.regexp(pattern).Match([]byte(in.record.text())))
	}}
}

func (p *parser) group() expr {
	if p.kind == ")" {
		p.unexpected()
	}
	in, list := p.in, p.enclosed(")")
	if len(list) == 1 {
		return expr{eval: list[0].eval, isPattern: list[0].isPattern, pattern: list[0].pattern}
	}
	if p.kind != "in" && !p.inPrint {
		p.unexpected()
	}
	return expr{list: list, eval: func() value {
		in.fatal("a list in parentheses must be all that print prints")
		return value{}
	}}
}

// reference reads a variable, or an element to any depth.
func (p *parser) reference() expr {
	in, result := p.in, p.variable(p.expect(nameToken))
	for p.accept("[") {
		if p.kind == "]" {
			p.unexpected()
		}
		subject, subscripts := result, p.enclosed("]")
		element := func() (array, string) {
			key := in.key(subscripts)
			return in.arrayOf(subject), key
		}
		result = in.stored(subject.name+"[…]", func() *cell {
			a, key := element()
			return a.at(key)
		})
		result.element = element
	}
	return result
}

func (in *interpreter) stored(name string, find func() *cell) expr {
	return expr{
		name: name, cell: find,
		eval:   func() value { return in.scalar(find().value, name) },
		target: func() target { return find() },
	}
}

func (p *parser) variable(name string) expr {
	in := p.in
	if i := slices.Index(p.params, name); i >= 0 {
		return in.stored(name, func() *cell { return &in.locals[i] })
	}
	if isOneOf(name, " SYMTAB FUNCTAB ") {
		p.refuse(name)
	}
	return in.variable(name)
}

func (in *interpreter) variable(name string) expr {
	global := in.global(name)
	var special target
	switch name {
	case "NF":
		special = fieldCount{&in.record}
	case "FS", "FPAT", "FIELDWIDTHS":
		special = splitSetting{global, in, name}
	default:
		return in.stored(name, func() *cell { return global })
	}
	return expr{name: name, eval: special.get, target: func() target { return special }}
}

func (in *interpreter) field(index expr) expr {
	find := func() field {
		n := index.eval().integer()
		if n < 0 {
			in.fatal("attempt to access field %d", n)
		}
		return field{&in.record, n}
	}
	return expr{eval: func() value { return find().get() }, target: func() target { return find() }}
}

// optionalTarget reads where getline puts a record, which is $0 unless it is given.
func (p *parser) optionalTarget() expr {
	if p.kind == nameToken || p.kind == "$" {
		return p.assignable()
	}
	return p.in.field(constant(num(0)))
}

// getline reads from a file if mode is <, from a command if it is |, and otherwise from the main input.
func (p *parser) getline(mode string, variable, source expr) expr {
	in := p.in
	if mode == "" && strings.HasSuffix(p.section, "FILE") {
		p.fail("non-redirected `getline' invalid inside `%s' rule", p.section)
	}
	return expr{eval: func() value {
		var text string
		var found bool
		var err error
		if mode == "" {
			text, found = in.nextRecord()
		} else if text, found, err = in.readFrom(mode, in.textOf(source)); err != nil {
			return in.failed(err)
		}
		if found {
			in.assignment('=', variable, constant(input(text))).eval()
		}
		return truth(found)
	}}
}
