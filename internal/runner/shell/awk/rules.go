package awk

import "slices"

// A parser turns a source into closures over its interpreter.
type parser struct {
	lexer
	// section is BEGIN, END, BEGINFILE, ENDFILE or function, or "" in a rule for records.
	section string
	params  []string
	// inLoop and inSwitch say where continue and break may stand.
	inLoop, inSwitch bool
	// inPrint says that > and | are redirections.
	inPrint bool
	depth   int
}

// A function is one that the program defines. Its body is nil until then.
type function struct {
	name   string
	params int
	body   statement
}

func (in *interpreter) parse(s source) {
	p := &parser{lexer: lexer{source: s, in: in, line: 1}}
	p.advance()
	for p.skipTerminators(); p.kind != endToken; p.skipTerminators() {
		p.section, p.params = "", nil
		var rule statement
		switch p.kind {
		case "function", "func":
			p.function()
			continue
		case "BEGIN", "END", "BEGINFILE", "ENDFILE":
			p.section = p.advance()
			rule = p.block()
		default:
			rule = p.rule()
		}
		in.rules[p.section] = append(in.rules[p.section], rule)
	}
}

// nest bounds the parser's recursion. The caller defers what it returns.
func (p *parser) nest() func() {
	if p.depth++; p.depth > 2000 {
		p.refuse("nesting this deep")
	}
	return func() { p.depth-- }
}

func (p *parser) rule() statement {
	if p.kind == "{" {
		return p.block()
	}
	in, at, selects := p.in, p.place(), p.condition()
	if p.acceptAndGoOn(",") {
		selects = inRange(selects, p.condition())
	}
	action := func() flow {
		in.write(in.stdout, in.record.text()+in.text(in.ors.value))
		return onward
	}
	if p.kind == "{" {
		action = p.block()
	} else {
		p.endOfStatement()
	}
	return func() flow {
		if in.at = at; selects() {
			return action()
		}
		return onward
	}
}

func (p *parser) condition() func() bool {
	eval := p.expression().eval
	return func() bool { return eval().isTrue() }
}

func inRange(begins, ends func() bool) func() bool {
	active := false
	return func() bool {
		if !active && !begins() {
			return false
		}
		active = !ends()
		return true
	}
}

func (p *parser) function() {
	p.advance()
	if p.kind != callToken && p.kind != nameToken {
		p.unexpected()
	}
	f := p.in.function(p.advance())
	if _, isBuiltin := p.in.builtins[f.name]; isBuiltin || f.body != nil {
		p.fail("function name `%s' previously defined", f.name)
	}
	p.expect("(")
	for more := p.kind != ")"; more; more = p.acceptAndGoOn(",") {
		if slices.Contains(p.params, p.word) {
			p.fail("function `%s': parameter `%s' is given twice", f.name, p.word)
		}
		p.params = append(p.params, p.expect(nameToken))
	}
	p.expect(")")
	p.skipNewlines()
	p.section, f.params = "function", len(p.params)
	f.body = p.block()
}

func (in *interpreter) function(name string) *function {
	if in.functions[name] == nil {
		in.functions[name] = &function{name: name}
	}
	return in.functions[name]
}

// maxCalls keeps endless recursion from overflowing the stack, which would end the whole shell.
const maxCalls = 100_000

func (in *interpreter) call(f *function, args []expr) value {
	switch {
	case f.body == nil:
		in.fatal("function `%s' not defined", f.name)
	case in.calls == maxCalls:
		in.refuse("calls nested more than %d deep", maxCalls)
	case len(args) > f.params:
		in.warn("function `%s' called with more arguments than declared", f.name)
	}
	in.checkKilled()
	locals := make([]cell, max(f.params, len(args)))
	for i, arg := range args {
		if arg.cell == nil {
			locals[i].value = arg.eval()
		} else {
			origin := arg.cell()
			locals[i] = cell{origin.value, origin}
		}
	}
	callers, at := in.locals, in.at
	in.locals = locals
	in.calls++
	result := f.body()
	in.calls--
	in.locals, in.at = callers, at
	switch result {
	case onward:
		return value{}
	case returning:
		return in.returned
	}
	panic(result) // next, nextfile or exit, which runRules takes up
}
