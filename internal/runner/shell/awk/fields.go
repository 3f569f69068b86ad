package awk

import (
	"math"
	"strconv"
	"strings"
)

// A record is $0 and its fields. Each is made from the other only when it is asked for.
type record struct {
	in     *interpreter
	whole  string
	fields []value
	spans  []extent
	// splitter is set until whole has been split.
	splitter splitter
	// stale says that whole must be joined again from the fields, with separator.
	stale     bool
	separator string
}

// An extent is where a field starts and ends.
type extent struct{ start, end int }

// A splitter appends the extents of a text's fields. It is not given an empty text.
type splitter func(spans []extent, text string) []extent

// maxFields keeps a wrong index from taking all memory.
const maxFields = 10_000_000

func (r *record) set(text string) { r.whole, r.splitter, r.stale = text, r.in.splitter, false }

func (r *record) text() string {
	if r.stale {
		texts := make([]string, len(r.fields))
		for i, v := range r.fields {
			texts[i] = r.in.text(v)
		}
		r.whole, r.stale = strings.Join(texts, r.separator), false
	}
	return r.whole
}

func (r *record) split() []value {
	if r.splitter == nil {
		return r.fields
	}
	r.fields, r.spans = r.fields[:0], r.spans[:0]
	switch {
	case r.whole == "":
	case r.in.csv:
		for _, text := range splitCSV(r.whole) {
			r.fields = append(r.fields, input(text))
		}
	default:
		r.spans = r.splitter(r.spans, r.whole)
	}
	for _, s := range r.spans {
		r.fields = append(r.fields, input(r.whole[s.start:s.end]))
	}
	r.splitter = nil
	return r.fields
}

func (r *record) resize(n int) {
	if n < 0 {
		r.in.fatal("NF set to negative value")
	} else if n > maxFields {
		r.in.refuse("more than %d fields", maxFields)
	}
	for len(r.split()) < n {
		r.fields = append(r.fields, str(""))
	}
	r.fields, r.stale, r.separator = r.fields[:n], true, r.in.text(r.in.ofs.value)
}

// A field is $n.
type field struct {
	record *record
	n      int
}

func (f field) get() value {
	switch {
	case f.n == 0:
		return input(f.record.text())
	case f.n > len(f.record.split()):
		return str("")
	}
	return f.record.fields[f.n-1]
}

func (f field) set(v value) {
	if r := f.record; f.n == 0 {
		r.set(r.in.text(v))
	} else {
		r.resize(max(f.n, len(r.split())))
		r.fields[f.n-1] = v
	}
}

// fieldCount is NF.
type fieldCount struct{ record *record }

func (f fieldCount) get() value  { return count(len(f.record.split())) }
func (f fieldCount) set(v value) { f.record.resize(v.integer()) }

// A splitSetting is FS, FPAT or FIELDWIDTHS.
type splitSetting struct {
	*cell
	in   *interpreter
	name string
}

func (s splitSetting) set(v value) {
	in, text := s.in, s.in.text(v)
	s.value, in.globalArray("PROCINFO").at("FS").value = v, str(s.name)
	switch s.name {
	case "FPAT":
		in.splitter = in.byContent(text)
	case "FIELDWIDTHS":
		in.splitter = in.byWidths(text)
	default:
		inLines := in.bySeparator(text)
		inParagraphs := inLines
		if len(text) == 1 && text != " " { // in a paragraph, a newline separates too
			inParagraphs = in.byPattern("[\n\\" + strconv.FormatInt(int64(text[0]), 8) + "]")
		}
		in.splitter = func(spans []extent, text string) []extent {
			if in.text(in.rs.value) == "" {
				return inParagraphs(spans, text)
			}
			return inLines(spans, text)
		}
	}
}

func (in *interpreter) bySeparator(separator string) splitter {
	switch {
	case separator == " ":
		return byBlanks
	case separator == "":
		return in.byCharacters
	case len(separator) > 1:
		return in.byPattern(separator)
	}
	return func(spans []extent, text string) []extent {
		start := 0
		for part := range strings.SplitSeq(text, separator) {
			spans = append(spans, extent{start, start + len(part)})
			start += len(part) + 1
		}
		return spans
	}
}

func byBlanks(spans []extent, text string) []extent {
	start := 0
	for i := 0; i <= len(text); i++ {
		if i == len(text) || text[i] == ' ' || text[i] == '\t' || text[i] == '\n' {
			if i > start {
				spans = append(spans, extent{start, i})
			}
			start = i + 1
		}
	}
	return spans
}

func (in *interpreter) byCharacters(spans []extent, text string) []extent {
	for start := 0; start < len(text); {
		end := start + in.offset(text[start:], 1)
		spans, start = append(spans, extent{start, end}), end
	}
	return spans
}

func (in *interpreter) byPattern(pattern string) splitter {
	return func(spans []extent, text string) []extent {
		start := 0
		for match := range in.regexp(pattern).All([]byte(text)) {
			if match[1] > match[0] {
				spans, start = append(spans, extent{start, match[0]}), match[1]
			}
		}
		return append(spans, extent{start, len(text)})
	}
}

func (in *interpreter) byContent(pattern string) splitter {
	return func(spans []extent, text string) []extent {
		for match := range in.regexp(pattern).All([]byte(text)) {
			spans = append(spans, extent{match[0], match[1]})
		}
		return spans
	}
}

// byWidths takes a list of WIDTH or SKIP:WIDTH, where a width of * is the rest.
func (in *interpreter) byWidths(list string) splitter {
	type column struct{ skip, width int }
	var columns []column
	for item := range strings.FieldsSeq(list) {
		skip, width, hasSkip := strings.Cut(item, ":")
		if !hasSkip {
			skip, width = "", item
		}
		c := column{str(skip).integer(), str(width).integer()}
		if width == "*" {
			c.width = math.MaxInt
		} else if strings.Trim(skip+width, digits) != "" {
			in.fatal("invalid FIELDWIDTHS value, near `%s'", item)
		}
		columns = append(columns, c)
	}
	return func(spans []extent, text string) []extent {
		end := 0
		for _, c := range columns {
			if end == len(text) {
				break
			}
			start := end + in.offset(text[end:], c.skip)
			end = start + in.offset(text[start:], c.width)
			spans = append(spans, extent{start, end})
		}
		return spans
	}
}

// splitCSV takes the quotes off the fields that start with one.
func splitCSV(text string) (fields []string) {
	for more := true; more; {
		var content strings.Builder
		for strings.HasPrefix(text, `"`) {
			var part string
			part, text, _ = strings.Cut(text[1:], `"`)
			if content.WriteString(part); strings.HasPrefix(text, `"`) {
				content.WriteByte('"')
			}
		}
		var plain string
		plain, text, more = strings.Cut(text, ",")
		fields = append(fields, content.String()+plain)
	}
	return fields
}
