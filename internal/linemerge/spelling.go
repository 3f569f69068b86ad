package linemerge

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"

	"github.com/durafs/durafs/internal/bom"
)

// spelling is how a file stores its text, as against what that says. Each part of it is merged on its own, so
// that a side whose editor has saved the file in another way has not changed every line.
type spelling struct {
	mark string // of the byte order, or empty
	crlf bool   // the text's lines end in LF, and the file's in CRLF
}

const (
	markUTF8    = "\xef\xbb\xbf"
	markUTF16LE = "\xff\xfe"
	markUTF16BE = "\xfe\xff"
)

func (s spelling) encoding() encoding.Encoding {
	if wide := bom.UTF16([]byte(s.mark)); wide != nil {
		return wide
	}
	return encoding.Nop
}

func (s spelling) encode(text string) []byte {
	if s.crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	encoded, _ := s.encoding().NewEncoder().String(text) // it replaces what it cannot encode
	return []byte(s.mark + encoded)
}

// decode fails for what has a NUL, or would not be written again as it is.
func decode(file []byte) (text string, s spelling, isText bool) {
	for _, mark := range []string{markUTF8, markUTF16LE, markUTF16BE} {
		if bytes.HasPrefix(file, []byte(mark)) {
			s.mark = mark
		}
	}
	text, err := s.encoding().NewDecoder().String(string(file[len(s.mark):]))
	return text, s, err == nil && !strings.Contains(text, "\x00") && bytes.Equal(s.encode(text), file)
}

// respell decodes the base, ours and theirs, and returns the spelling that their merge is to have.
func respell(files [3][]byte) (texts [3]string, merged spelling, isText bool) {
	var spellings [3]spelling
	uniform := true
	for i, file := range files {
		if texts[i], spellings[i], isText = decode(file); !isText {
			return texts, merged, false
		}
		pairs := strings.Count(texts[i], "\r\n")
		spellings[i].crlf = pairs > 0
		uniform = uniform && (pairs == 0 || pairs == strings.Count(texts[i], "\n"))
	}
	merged.mark = changed(spellings[0].mark, spellings[1].mark, spellings[2].mark)
	if merged.encoding() != encoding.Nop && !utf8.ValidString(texts[1]+texts[2]) {
		return texts, merged, false
	}
	if !uniform {
		return texts, merged, true // then each line keeps its own ending
	}
	for i, text := range texts {
		if !strings.Contains(text, "\n") {
			spellings[i].crlf = spellings[0].crlf // it has no say
		}
		texts[i] = strings.ReplaceAll(text, "\r\n", "\n")
	}
	merged.crlf = changed(spellings[0].crlf, spellings[1].crlf, spellings[2].crlf)
	return texts, merged, true
}

// changed returns ours, unless only theirs differs from the base.
func changed[T comparable](base, ours, theirs T) T {
	if ours == base {
		return theirs
	}
	return ours
}
