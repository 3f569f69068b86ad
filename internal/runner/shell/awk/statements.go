package awk

import "strings"

type statement func() flow

// A flow says where to go on after a statement.
type flow int

const (
	onward flow = iota
	breaking
	continuing
	returning
	nextRecord
	nextFile
	exiting
)

func sequence(statements []statement) statement {
	return func() flow {
		for _, s := range statements {
			if result := s(); result != onward {
				return result
			}
		}
		return onward
	}
}

func (p *parser) block() statement {
	p.expect("{")
	body := p.statements()
	p.expect("}")
	return sequence(body)
}

func (p *parser) statements() (all []statement) {
	for p.skipTerminators(); !isOneOf(p.kind, " } case default "); p.skipTerminators() {
		all = append(all, p.statement())
	}
	return all
}

func (p *parser) statement() statement {
	defer p.nest()()
	in, at, run := p.in, p.place(), p.bareStatement()
	return func() flow {
		in.at = at
		return run()
	}
}

func (p *parser) bareStatement() statement {
	switch {
	case p.kind == "{":
		return p.block()
	case p.accept(";"):
		return sequence(nil)
	case p.accept("if"):
		return p.ifStatement()
	case p.accept("while"):
		holds := p.header()
		return p.in.loop(holds, p.loopBody(), holds)
	case p.accept("for"):
		return p.forStatement()
	case p.accept("switch"):
		return p.switchStatement()
	}
	s := p.simpleStatement()
	p.endOfStatement()
	return s
}

func (p *parser) atEndOfStatement() bool { return p.kind == endToken || isOneOf(p.kind, " ; \n } ") }

func (p *parser) endOfStatement() {
	if !p.atEndOfStatement() {
		p.unexpected()
	}
	p.accept(";")
}

func (p *parser) header() func() bool {
	p.expect("(")
	holds := p.condition()
	p.expect(")")
	p.skipNewlines()
	return holds
}

func (p *parser) ifStatement() statement {
	holds, then, otherwise := p.header(), p.statement(), sequence(nil)
	if p.skipNewlines(); p.acceptAndGoOn("else") {
		otherwise = p.statement()
	}
	return func() flow {
		if holds() {
			return then()
		}
		return otherwise()
	}
}

func (p *parser) loopBody() statement {
	defer func(outer bool) { p.inLoop = outer }(p.inLoop)
	p.inLoop = true
	p.skipNewlines()
	return p.statement()
}

func always() bool { return true }

// loop asks first before the first round, and again before each of the others.
func (in *interpreter) loop(first func() bool, body statement, again func() bool) statement {
	return func() flow {
		for more := first(); more; more = again() {
			in.checkKilled()
			if result := body(); result == breaking {
				break
			} else if result > continuing {
				return result
			}
		}
		return onward
	}
}

func (p *parser) forStatement() statement {
	p.expect("(")
	if ahead := p.lexer; ahead.accept(nameToken) && ahead.accept("in") {
		return p.forIn()
	}
	start, holds, step := sequence(nil), always, sequence(nil)
	if p.kind != ";" {
		start = p.simpleStatement()
	}
	p.expect(";")
	if p.skipNewlines(); p.kind != ";" {
		holds = p.condition()
	}
	p.expect(";")
	if p.skipNewlines(); p.kind != ")" {
		step = p.simpleStatement()
	}
	p.expect(")")
	return sequence([]statement{start, p.in.loop(holds, p.loopBody(), func() bool {
		step()
		return holds()
	})})
}

func (p *parser) forIn() statement {
	in, variable := p.in, p.variable(p.advance())
	p.expect("in")
	subject := p.reference()
	p.expect(")")
	body := p.loopBody()
	return func() flow {
		keys := in.sortedKeys(in.arrayOf(subject), in.loopOrder())
		next := func() bool {
			if len(keys) == 0 {
				return false
			}
			variable.target().set(str(keys[0]))
			keys = keys[1:]
			return true
		}
		return in.loop(next, body, next)()
	}
}

func (p *parser) switchStatement() statement {
	defer func(outer bool) { p.inSwitch = outer }(p.inSwitch)
	p.inSwitch = true
	p.expect("(")
	subject := p.expression()
	p.expect(")")
	p.skipNewlines()
	p.expect("{")
	// Each label starts at an index of body, and runs on from there.
	var labels []expr
	var starts []int
	var body []statement
	fallback := -1
	for p.skipNewlines(); !p.accept("}"); body = append(body, p.statements()...) {
		if p.accept("default") {
			fallback = len(body)
		} else {
			p.expect("case")
			labels, starts = append(labels, p.unary()), append(starts, len(body))
		}
		p.expect(":")
	}
	in := p.in
	return func() flow {
		v, start := subject.eval(), fallback
		for i, label := range labels {
			if label.isPattern && in.matches(label, v) || !label.isPattern && in.compare(v, label.eval()) == 0 {
				start = starts[i]
				break
			}
		}
		if start >= 0 {
			if result := sequence(body[start:])(); result != breaking {
				return result
			}
		}
		return onward
	}
}

func (p *parser) simpleStatement() statement {
	switch p.kind {
	case "break":
		return p.jump(breaking, p.inLoop || p.inSwitch)
	case "continue":
		return p.jump(continuing, p.inLoop)
	case "next":
		return p.jump(nextRecord, p.section == "" || p.section == "function")
	case "nextfile":
		return p.jump(nextFile, p.section == "" || p.section == "function" || p.section == "BEGINFILE")
	case "return":
		return p.returnStatement()
	case "exit":
		return p.exitStatement()
	case "do":
		p.advance()
		body := p.loopBody()
		p.skipNewlines()
		p.expect("while")
		p.expect("(")
		holds := p.condition()
		p.expect(")")
		return p.in.loop(always, body, holds)
	case "delete":
		return p.deleteStatement()
	case "print", "printf":
		return p.printStatement()
	}
	eval := p.expression().eval
	return func() flow {
		eval()
		return onward
	}
}

func (p *parser) jump(to flow, allowed bool) statement {
	if !allowed {
		p.fail("`%s' is not allowed here", p.word)
	}
	p.advance()
	return func() flow { return to }
}

func (p *parser) returnStatement() statement {
	in, jump, result := p.in, p.jump(returning, p.section == "function"), constant(value{})
	if !p.atEndOfStatement() {
		result = p.expression()
	}
	return func() flow {
		in.returned = result.eval()
		return jump()
	}
}

func (p *parser) exitStatement() statement {
	in, jump := p.in, p.jump(exiting, true)
	if p.atEndOfStatement() {
		return jump
	}
	status := p.expression()
	return func() flow {
		in.exit = status.eval().integer() & 0xFF
		return jump()
	}
}

func (p *parser) deleteStatement() statement {
	p.advance()
	in, subject := p.in, p.reference()
	return func() flow {
		if subject.element == nil {
			clear(in.arrayOf(subject))
		} else {
			a, key := subject.element()
			delete(a, key)
		}
		return onward
	}
}

func (p *parser) printStatement() statement {
	in, formatted := p.in, p.advance() == "printf"
	var args []expr
	p.inPrint = true
	if !p.atEndOfStatement() && !isOneOf(p.kind, " > >> | ) ") {
		args = p.expressions()
	}
	switch {
	case len(args) == 1 && args[0].list != nil:
		args = args[0].list
	case len(args) == 0 && formatted:
		p.unexpected()
	case len(args) == 0:
		args = []expr{in.field(constant(num(0)))}
	}
	destination := func() *output { return in.stdout }
	if mode := p.kind; isOneOf(mode, " > >> | ") {
		p.advance()
		name := p.concatenation()
		destination = func() *output { return in.output(mode, in.textOf(name)) }
	}
	p.inPrint = false
	render := in.printed
	if formatted {
		render = in.sprintf
	}
	return func() flow {
		text := render(args)
		in.write(destination(), text)
		return onward
	}
}

func (in *interpreter) printed(args []expr) string {
	var out strings.Builder
	for i, arg := range args {
		if i > 0 {
			out.WriteString(in.text(in.ofs.value))
		}
		out.WriteString(in.convert(arg.eval(), in.ofmt))
	}
	out.WriteString(in.text(in.ors.value))
	return out.String()
}
