package jq

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
)

// A literal is a number that no arithmetic has touched. It keeps all its digits, so 1.10 and an id of 20 digits
// come out as they went in.
type literal string

var decimal = regexp.MustCompile(`^([-+]?)(\d*)(?:\.(\d*))?(?:[eE]([-+]?\d+))?$`)

// parseNumber reads a number as jq does, which is more than JSON allows.
func parseNumber(text string) (number any, ok bool) {
	if text != "" && text[0] != '0' && strings.TrimLeft(text, "0123456789") == "" {
		return literal(text), true
	}
	parts := decimal.FindStringSubmatch(text)
	if parts == nil || parts[2]+parts[3] == "" {
		f, err := strconv.ParseFloat(strings.Replace(strings.ToLower(text), "-nan", "nan", 1), 64)
		return f, err == nil && (math.IsNaN(f) || math.IsInf(f, 0))
	}
	exponent, err := strconv.ParseInt(cmp.Or(parts[4], "0"), 10, 32)
	if err != nil {
		return toNumber(literal(text))
	}
	digits := cmp.Or(strings.TrimLeft(parts[2]+parts[3], "0"), "0")
	return literal(strings.TrimPrefix(parts[1], "+") + spell(digits, int(exponent)-len(parts[3]))), true
}

// spell writes digits × 10^exponent in the scientific form of decimal arithmetic, which is jq's form for a literal.
func spell(digits string, exponent int) string {
	point := len(digits) + exponent
	switch {
	case exponent > 0 || point < -5:
		return fmt.Sprintf("%sE%+d", strings.TrimSuffix(digits[:1]+"."+digits[1:], "."), point-1)
	case exponent == 0:
		return digits
	case point > 0:
		return digits[:point] + "." + digits[point:]
	}
	return "0." + strings.Repeat("0", -point) + digits
}

func toNumber(v any) (float64, bool) {
	if text, ok := v.(literal); ok {
		f, _ := strconv.ParseFloat(string(text), 64) // out of range is infinite
		return f, true
	}
	f, ok := v.(float64)
	return f, ok
}

func isNaN(v any) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

// toInt truncates, and stops well short of overflow.
func toInt(f float64) int {
	if math.IsNaN(f) {
		return 0
	}
	return int(min(max(f, math.MinInt32), math.MaxInt32))
}

func compareNumbers(a, b any) int {
	x, _ := toNumber(a)
	y, _ := toNumber(b)
	if math.IsNaN(x) {
		return -1
	}
	left, _ := a.(literal)
	right, _ := b.(literal)
	if x == y && left != right && math.Abs(x) >= 1<<53 && !math.IsInf(x, 0) { // a float64 cannot tell long ids apart
		exactLeft, okLeft := new(big.Rat).SetString(string(left))
		exactRight, okRight := new(big.Rat).SetString(string(right))
		if okLeft && okRight {
			return exactLeft.Cmp(exactRight)
		}
	}
	return cmp.Compare(x, y)
}

// formatFloat writes the fewest digits that read back as f, with an exponent where jq uses one.
func formatFloat(f float64) string {
	if math.IsNaN(f) {
		return "null"
	}
	f = min(max(f, -math.MaxFloat64), math.MaxFloat64)
	plain := strconv.FormatFloat(f, 'f', -1, 64)
	if f != 0 && math.Abs(f) < 1e-4 || strings.HasSuffix(plain, "0000000000000000") {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	return plain
}
