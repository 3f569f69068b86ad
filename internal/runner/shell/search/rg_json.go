package search

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"
	"unicode/utf8"
)

// A jsonPrinter is --json. Its types have ripgrep's fields, in ripgrep's order.
type jsonPrinter struct {
	out          *printer
	started      time.Time
	file, totals jsonStats
}

type jsonStats struct {
	Elapsed           jsonDuration `json:"elapsed"`
	Searches          int          `json:"searches"`
	SearchesWithMatch int          `json:"searches_with_match"`
	BytesSearched     int          `json:"bytes_searched"`
	BytesPrinted      int          `json:"bytes_printed"`
	MatchedLines      int          `json:"matched_lines"`
	Matches           int          `json:"matches"`
}

type jsonDuration time.Duration

func (d jsonDuration) MarshalJSON() ([]byte, error) {
	return fmt.Appendf(nil, `{"secs":%d,"nanos":%d,"human":"%.6fs"}`, d/1e9, d%1e9, time.Duration(d).Seconds()), nil
}

// A jsonText has Bytes, which are written in base64, only if it is not UTF-8.
type jsonText struct {
	Text  *string `json:"text,omitempty"`
	Bytes []byte  `json:"bytes,omitempty"`
}

func textOf(data []byte) jsonText {
	if utf8.Valid(data) {
		return jsonText{Text: new(string(data))}
	}
	return jsonText{Bytes: data}
}

type jsonLine struct {
	Path       jsonText    `json:"path"`
	Lines      jsonText    `json:"lines"`
	Number     int         `json:"line_number"`
	Offset     int         `json:"absolute_offset"`
	Submatches []jsonMatch `json:"submatches"`
}

type jsonMatch struct {
	Match jsonText `json:"match"`
	Start int      `json:"start"`
	End   int      `json:"end"`
}

type jsonEnd struct {
	Path         jsonText  `json:"path"`
	BinaryOffset *int      `json:"binary_offset"`
	Stats        jsonStats `json:"stats"`
}

func (j *jsonPrinter) print(kind string, data any) bool {
	var message bytes.Buffer
	encoder := json.NewEncoder(&message)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(struct { // these types cannot fail
		Type string `json:"type"`
		Data any    `json:"data"`
	}{kind, data})
	j.file.BytesPrinted += message.Len()
	j.out.pending = message.Bytes()
	return j.out.flush()
}

func (j *jsonPrinter) path() jsonText { return textOf([]byte(j.out.name)) }

// search prints the messages of one file, if it has any lines to print.
func (j *jsonPrinter) search(in io.Reader, binary binaryPolicy) *result {
	if binary != binarySkipped {
		binary = binaryAsText
	}
	j.file = jsonStats{}
	started := time.Now()
	r := j.out.engine.search(in, binary, j.show)
	if j.file.BytesPrinted == 0 {
		return r
	}
	end := jsonEnd{Path: j.path(), Stats: j.file}
	if r.isBinary() {
		end.BinaryOffset = &r.firstNUL
	}
	file, totals := &end.Stats, &j.totals
	file.Elapsed, file.Searches, file.SearchesWithMatch, file.BytesSearched = jsonDuration(time.Since(started)), 1, min(r.count, 1), r.size
	totals.Elapsed += file.Elapsed
	totals.Searches++
	totals.SearchesWithMatch += file.SearchesWithMatch
	totals.BytesSearched += file.BytesSearched
	totals.BytesPrinted += file.BytesPrinted
	totals.MatchedLines += file.MatchedLines
	totals.Matches += file.Matches
	j.print("end", end)
	return r
}

func (j *jsonPrinter) show(l *line, selected bool) bool {
	if j.file.BytesPrinted == 0 {
		j.print("begin", map[string]jsonText{"path": j.path()})
	}
	text := l.text
	if l.ended {
		text = append(slices.Clip(text), j.out.engine.eol)
	}
	data := jsonLine{Path: j.path(), Lines: textOf(text), Number: l.number, Offset: l.offset, Submatches: []jsonMatch{}}
	for _, match := range j.out.engine.matchesIn(l) {
		data.Submatches = append(data.Submatches, jsonMatch{textOf(text[match[0]:match[1]]), match[0], match[1]})
	}
	if !selected {
		return j.print("context", data)
	}
	j.file.MatchedLines += 1 + j.out.linesEnded(l.text)
	j.file.Matches += len(data.Submatches)
	return j.print("match", data)
}

func (j *jsonPrinter) summarize() {
	j.print("summary", map[string]any{"elapsed_total": jsonDuration(time.Since(j.started)), "stats": j.totals})
}
