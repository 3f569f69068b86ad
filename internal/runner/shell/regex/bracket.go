package regex

import (
	"strings"
	"unicode"
)

// unicodeClass gives the members of a POSIX class in C.UTF-8, to stand between brackets for Go or regexp2.
// It gives "" for a name that is no class.
func unicodeClass(name string) string {
	const blank = `\t \x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{205f}\x{3000}`
	const graph = `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Cf}\p{Co}\x{a0}\x{2007}\x{202f}`
	switch name {
	case "alpha":
		return `\p{L}\p{Nl}\p{Mc}`
	case "alnum":
		return `\p{L}\p{Nl}\p{Mc}\p{Nd}`
	case "upper":
		return `\p{Lu}`
	case "lower":
		return `\p{Ll}`
	case "digit":
		return `0-9`
	case "xdigit":
		return `0-9A-Fa-f`
	case "blank":
		return blank
	case "space":
		return blank + `\n-\r\x{2028}\x{2029}`
	case "punct":
		return `\p{P}\p{S}`
	case "cntrl":
		return `\p{Cc}\x{2028}\x{2029}`
	case "graph":
		return graph
	case "print":
		return graph + `\p{Zs}`
	}
	return ""
}

// isWord agrees with \w.
func isWord(char rune) bool {
	return char == '_' || unicode.IsLetter(char) || unicode.IsDigit(char) || char > unicode.MaxASCII && unicode.In(char, unicode.Nl, unicode.Mc)
}

func (t *translator) class(name string) string {
	if t.Bytes {
		return "[:" + name + ":]"
	}
	return unicodeClass(name)
}

// set writes a set of characters.
func (t *translator) set(members string, negated bool) {
	t.hasWildcard = true
	switch {
	case !negated:
		t.operand("[" + members + "]")
	case t.Bytes:
		t.operand(`[^` + members + `\x{dc00}]`) // a set cannot be empty, and no text holds this one
	default:
		t.operand(`[^` + members + `\x{dc80}-\x{dcff}]`)
	}
}

// bracket reads a bracket expression, after its opening.
func (t *translator) bracket() error {
	if inside, _, closed := strings.Cut(string(t.rest[:min(len(t.rest), 16)]), "]"); closed && t.Syntax != Awk &&
		len(inside) > 2 && inside[0] == ':' && inside[len(inside)-1] == ':' {
		return errBareClass
	}
	negated := t.take("^")
	var members strings.Builder
	for members.Len() == 0 || !t.take("]") {
		member, err := t.member()
		if err != nil {
			return err
		}
		members.WriteString(member)
	}
	if negated && t.Multiline {
		members.WriteString(`\n`)
	}
	t.set(members.String(), negated)
	return nil
}

// member reads a class, a range or a character.
func (t *translator) member() (string, error) {
	if t.take("[:") {
		name, err := t.until(":]")
		if err == nil && unicodeClass(name) == "" {
			err = errClass
		}
		if err == nil && t.atRange() && t.Syntax != Awk {
			err = errRange
		}
		return t.class(name), err
	}
	low, err := t.element()
	if err != nil || !t.atRange() {
		return t.quote(low), err
	}
	t.take("-")
	high, err := t.element()
	switch {
	case err != nil:
		return "", err
	case high < low:
		return "", errRange
	case isRaw(high) && !t.Bytes:
		return "", errCollation
	}
	return t.quote(low) + "-" + t.quote(high), nil
}

func (t *translator) atRange() bool { return t.at("-") && !t.at("-]") }

// element reads one character of a bracket expression.
func (t *translator) element() (rune, error) {
	for _, kind := range []string{".", "="} {
		if t.take("[" + kind) {
			name, err := t.until(kind + "]")
			char, size := decode([]byte(name), t.Bytes)
			if err == nil && (size == 0 || size != len(name)) {
				err = errCollation
			}
			return char, err
		}
	}
	if t.Syntax == Awk && t.take(`\`) {
		if char, ok := t.awkEscape(); ok {
			return char, nil
		}
	}
	if len(t.rest) == 0 {
		return 0, errBracket
	}
	return t.next(), nil
}

func (t *translator) until(end string) (string, error) {
	text, _, found := strings.Cut(string(t.rest), end)
	if !found {
		return "", errBracket
	}
	t.take(text + end)
	return text, nil
}
