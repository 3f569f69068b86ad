package jq

import (
	"encoding/base64"
	"net/url"
	"strings"
)

func textFunctions() map[string]function {
	return map[string]function{
		"tostring/0": unary(func(v any) (any, error) { return toString(v), nil }),
		"tojson/0":   unary(func(v any) (any, error) { return toJSON(v), nil }),
		"fromjson/0": unary(parseText),
		"join/1":     binary(join),
	}
}

func parseText(v any) (any, error) {
	text, ok := v.(string)
	if !ok {
		return nil, failf("%s only strings can be parsed", describe(v))
	}
	return fromJSON(text)
}

func join(v, separator any) (any, error) {
	var parts []string
	err := each(v, func(_, part any) error {
		switch {
		case kindOf(part) >= arrayKind:
			return cannotBe("added", strings.Join(append(parts, ""), toString(separator)), part)
		case part == nil:
			part = ""
		}
		parts = append(parts, toString(part))
		return nil
	})
	between, ok := separator.(string)
	if err == nil && !ok && separator != nil && len(parts) > 1 {
		err = cannotBe("added", parts[0], separator)
	}
	return strings.Join(parts, between), err
}

func formats() map[string]function {
	html := strings.NewReplacer("<", "&lt;", ">", "&gt;", "&", "&amp;", "'", "&apos;", `"`, "&quot;")
	tsv := strings.NewReplacer("\t", `\t`, "\n", `\n`, "\r", `\r`, `\`, `\\`)
	all := map[string]function{
		"@text":    encoding(func(s string) string { return s }),
		"@json":    unary(func(v any) (any, error) { return toJSON(v), nil }),
		"@html":    encoding(html.Replace),
		"@uri":     encoding(func(s string) string { return strings.ReplaceAll(url.QueryEscape(s), "+", "%20") }),
		"@base64":  encoding(func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }),
		"@urid":    decoding("uri", func(s string) ([]byte, error) { s, err := url.PathUnescape(s); return []byte(s), err }),
		"@base64d": decoding("base64", func(s string) ([]byte, error) { return base64.RawStdEncoding.DecodeString(unpadded(s)) }),
		"@csv":     row("csv", ",", func(s string) string { return `"` + strings.ReplaceAll(s, `"`, `""`) + `"` }),
		"@tsv":     row("tsv", "\t", tsv.Replace),
		"@sh":      unary(shellWords),
	}
	all["format/1"] = binary(func(v, name any) (any, error) {
		if format, ok := all["@"+toString(name)]; ok {
			return format(v, nil)
		}
		return nil, failf("%s is not a valid format", toString(name))
	})
	return all
}

func unpadded(s string) string {
	s, _, _ = strings.Cut(s, "=")
	return s
}

func encoding(encode func(string) string) function {
	return unary(func(v any) (any, error) { return encode(toString(v)), nil })
}

func decoding(name string, decode func(string) ([]byte, error)) function {
	return unary(func(v any) (any, error) {
		data, err := decode(toString(v))
		if err != nil {
			return nil, failf("%s is not valid %s data", describe(v), name)
		}
		return validText(string(data)), nil
	})
}

func row(name, separator string, quote func(string) string) function {
	return unary(func(v any) (any, error) {
		values, ok := v.([]any)
		if !ok {
			return nil, failf("%s cannot be %s-formatted, only array", describe(v), name)
		}
		return joinCells(values, separator, "", quote, "is not valid in a csv row")
	})
}

func shellWords(v any) (any, error) {
	values, ok := v.([]any)
	if !ok {
		values = []any{v}
	}
	quote := func(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" } // jq quotes even a plain word
	return joinCells(values, " ", "null", quote, "can not be escaped for shell")
}

func joinCells(values []any, separator, null string, quote func(string) string, complaint string) (any, error) {
	cells := make([]string, len(values))
	for i, v := range values {
		switch v := v.(type) {
		case nil:
			cells[i] = null
		case string:
			cells[i] = quote(v)
		case []any, *object:
			return nil, failf("%s %s", describe(v), complaint)
		default:
			cells[i] = toJSON(v)
		}
	}
	return strings.Join(cells, separator), nil
}
